// Usage: work STEP N [STEP N]...  Does each step in turn; see `steps`.
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>

#include "known.h"

enum { WORKERS = 4 };

volatile long counter;
static char **rest; // the steps after this one

STAYS_A_FUNCTION static void faults(long pages)
{
    touch_pages(map_pages(pages), pages, getpagesize());
}

STAYS_A_FUNCTION static void loop(long instructions)
{
    run_instructions(instructions);
}

static double cpu_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

static void spin(long ms)
{
    for (const double end = cpu_ms() + (double)ms; cpu_ms() < end;)
        loop(400000);
}

STAYS_A_FUNCTION static void seventy(long unit)
{
    run_instructions(7 * unit);
}

STAYS_A_FUNCTION static void twenty(long unit)
{
    run_instructions(2 * unit);
}

STAYS_A_FUNCTION static void ten(long unit)
{
    run_instructions(unit);
}

// In rounds, so that a change in the machine's speed touches all three alike.
static void split(long millions)
{
    enum { ROUNDS = 20 };
    for (int i = 0; i < ROUNDS; i++) {
        const long unit = millions * 100000 / ROUNDS;
        seventy(unit);
        twenty(unit);
        ten(unit);
    }
}

static void naps(long count)
{
    for (long i = 0; i < count; i++)
        usleep(1000);
}

static void sleep_ms(long ms)
{
    usleep((useconds_t)ms * 1000);
}

static void syscalls(long count)
{
    for (long i = 0; i < count; i++)
        syscall(SYS_getppid);
}

static void writes(long count)
{
    for (long i = 0; i < count; i++)
        counter = i;
}

static void move_to_cpu(long cpu)
{
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET((size_t)cpu, &one);
    if (sched_setaffinity(0, sizeof one, &one) < 0)
        abort();
}

static void *syscall_thread(void *count)
{
    syscalls(*(const long *)count);
    return NULL;
}

static void start_thread(pthread_t *thread, void *(*body)(void *), void *argument)
{
    pthread_attr_t small;
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, 1 << 17);
    if (pthread_create(thread, &small, body, argument) != 0)
        abort();
}

// Each of four threads makes `count` calls of getppid.
static void threads(long count)
{
    pthread_t workers[WORKERS];
    for (int i = 0; i < WORKERS; i++)
        start_thread(&workers[i], syscall_thread, &count);
    for (int i = 0; i < WORKERS; i++)
        pthread_join(workers[i], NULL);
}

static void *sleeper(void *unused)
{
    pause();
    return unused;
}

static void idle_threads(long count)
{
    pthread_t thread;
    for (long i = 0; i < count; i++)
        start_thread(&thread, sleeper, NULL);
}

static volatile sig_atomic_t released;
static long calls_left;

static void release(int signal_number)
{
    released = signal_number;
}

// Each link starts the next and exits. After SIGUSR1 each first makes one call, until none are left.
// It waits for the link before it, or on a busy CPU they would be born faster than they die.
static void *chain_link(void *previous)
{
    pthread_t next;
    if (previous)
        pthread_join((pthread_t)previous, NULL);
    if (released) {
        if (__atomic_fetch_sub(&calls_left, 1, __ATOMIC_RELAXED) <= 0)
            return NULL;
        syscalls(1);
    }
    start_thread(&next, chain_link, (void *)pthread_self()); // NOLINT(performance-no-int-to-ptr)
    return NULL;
}

static void churn(long calls)
{
    pthread_t first;
    calls_left = calls;
    signal(SIGUSR1, release);
    for (int i = 0; i < 2; i++)
        start_thread(&first, chain_link, NULL);
    puts("ready");
    fflush(stdout);
    while (__atomic_load_n(&calls_left, __ATOMIC_RELAXED) > -2)
        usleep(1000);
}

// The child does the remaining steps, and the parent only waits.
static void in_child(long unused)
{
    int status = 0;
    if (fork() != 0)
        exit(wait(&status) < 0 || unused ? 1 : WEXITSTATUS(status));
}

static void exec_self(long unused)
{
    char self[4096] = "";
    if (readlink("/proc/self/exe", self, sizeof self - 1) > 0 && !unused)
        execv(rest[-1] = self, rest - 1);
    abort();
}

static void ignore_signal(long signal_number)
{
    signal((int)signal_number, SIG_IGN);
}

static void take_name(long unused)
{
    prctl(PR_SET_NAME, getenv("NAME"), unused);
}

static void say_ready(long unused)
{
    printf("ready%*s\n", (int)unused, "");
    fflush(stdout);
}

static void leave(long status)
{
    exit((int)status);
}

static void avx512(long unused)
{
#ifdef __x86_64__
    __asm__ volatile(".byte 0x62, 0xf1, 0x7d, 0x48, 0xef, 0xc0" : : "r"(unused)); // vpxord zmm0, zmm0, zmm0
#else
    raise(SIGILL + (int)unused);
#endif
}

static const struct {
    const char *name;
    void (*run)(long);
} steps[] = {
    {"faults", faults},     {"loop", loop},         {"spin", spin},
    {"split", split},       {"naps", naps},         {"sleep", sleep_ms},
    {"syscalls", syscalls}, {"writes", writes},     {"cpu", move_to_cpu},
    {"threads", threads},   {"idle", idle_threads}, {"churn", churn},
    {"fork", in_child},     {"exec", exec_self},    {"ignore", ignore_signal},
    {"name", take_name},    {"ready", say_ready},   {"exit", leave},
    {"avx512", avx512},
};

int main(int argc, char **argv)
{
    for (int i = 1; i + 1 < argc; i += 2) {
        size_t step = 0;
        while (strcmp(steps[step].name, argv[i]) != 0)
            if (++step == sizeof steps / sizeof *steps)
                abort();
        rest = argv + i + 2;
        steps[step].run(strtol(argv[i + 1], NULL, 10));
    }
    return 0;
}
