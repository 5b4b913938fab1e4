// Usage: touchy SCENE [N]  Programs that notice a tracer, or mislead one. Each call of `target` makes 10 page
// faults. A scene that ends as it would untraced prints "finished". It has its own `getppid`.
#include <dlfcn.h>
#include <errno.h>
#include <linux/io_uring.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <ucontext.h>

#include "known.h"

enum { STACK_BYTES = 1 << 16 };

static long n;
static char **arguments;
static void (*callee)(void);
static volatile sig_atomic_t handled;
static ucontext_t home, away;
static pthread_barrier_t all_called;

STAYS_A_FUNCTION pid_t getppid(void)
{
    return 1;
}

STAYS_A_FUNCTION static void target(void)
{
    volatile char *memory = map_pages(10);
    touch_pages(memory, 10, getpagesize());
    if (callee)
        callee();
    munmap((void *)memory, 11 * (size_t)getpagesize());
}

static void on_signal(int number)
{
    handled = number;
}

static bool own_function(void)
{
    for (long i = 0; i < n; i++)
        getppid();
    return true;
}

static bool repeat(void)
{
    puts("started");
    fflush(stdout);
    for (long i = 0; i < n; i++)
        target();
    return true;
}

static void print_all(char **words)
{
    while (*words)
        puts(*words++);
}

// Prints what an exec sets.
static bool identity(void)
{
    FILE *status = fopen("/proc/self/status", "r");
    if (!status)
        return false;
    for (char line[256]; fgets(line, sizeof line, status);)
        if (strstr(line, "Name:") || strstr(line, "Uid:") || strstr(line, "Gid:") || strstr(line, "CapPrm:"))
            fputs(line, stdout);
    print_all(arguments);
    print_all(environ);
    return fclose(status) == 0;
}

static bool own_trap(void)
{
    sigset_t trap, after;
    sigemptyset(&trap);
    sigaddset(&trap, SIGTRAP);
    signal(SIGTRAP, on_signal);
    sigprocmask(SIG_BLOCK, &trap, NULL);
    target();
    dlopen("libm.so.6", RTLD_NOW);
    sigprocmask(SIG_UNBLOCK, &trap, &after);
    raise(SIGTRAP);
    return sigismember(&after, SIGTRAP) && handled == SIGTRAP;
}

// Sends its parent a signal that is ignored by default, every 10 ms.
static pid_t pester(void)
{
    const pid_t parent = getpid(), child = fork();
    while (!child && usleep(10000) == 0 && kill(parent, SIGWINCH) == 0)
        continue;
    if (!child)
        _exit(0);
    return child;
}

// True also where io_uring is disabled.
static bool ring_times_out(void)
{
    struct io_uring_params parameters = {0};
    const long ring = syscall(SYS_io_uring_setup, 1, &parameters);
    if (ring < 0 || !(parameters.features & IORING_FEAT_EXT_ARG))
        return true;
    const struct timespec time = {.tv_nsec = 100000000};
    const struct io_uring_getevents_arg wait = {.ts = (uintptr_t)&time};
    const unsigned flags = IORING_ENTER_GETEVENTS | IORING_ENTER_EXT_ARG;
    return syscall(SYS_io_uring_enter, ring, 0, 1, flags, &wait, sizeof wait) < 0 && errno == ETIME;
}

static bool socket_times_out(void)
{
    const struct timeval time = {.tv_usec = 100000};
    int ends[2];
    char byte = 0;
    if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends) < 0)
        return false;
    setsockopt(ends[0], SOL_SOCKET, SO_RCVTIMEO, &time, sizeof time);
    setsockopt(ends[0], SOL_SOCKET, SO_SNDTIMEO, &time, sizeof time);
    if (read(ends[0], &byte, 1) >= 0 || errno != EAGAIN)
        return false;
    while (write(ends[0], &byte, 1) == 1)
        continue;
    return errno == EAGAIN;
}

// A wait of N ms gets ignored signals at 5% and 90% of it, and input at 150%, which it must not live to see.
static bool late_input(void)
{
    const int poller = epoll_create1(0);
    const pid_t parent = getpid();
    struct epoll_event event = {.events = EPOLLIN};
    int ends[2];
    target();
    if (pipe(ends) < 0 || epoll_ctl(poller, EPOLL_CTL_ADD, ends[0], &event) < 0)
        return false;
    if (!fork()) {
        usleep((unsigned)n * 50), kill(parent, SIGWINCH);
        usleep((unsigned)n * 850), kill(parent, SIGWINCH);
        usleep((unsigned)n * 600), _exit(write(ends[1], "", 1) != 1);
    }
    return epoll_wait(poller, &event, 1, (int)n) == 0 && wait(NULL) > 0;
}

static bool waits(void)
{
    const int poller = epoll_create1(0);
    struct epoll_event event;
    sigset_t none;
    sigemptyset(&none);
    target();
    const pid_t child = pester();
    bool is_right = epoll_wait(poller, &event, 1, 100) == 0;
    is_right &= sigtimedwait(&none, NULL, &(struct timespec){.tv_nsec = 100000000}) < 0 && errno == EAGAIN;
    is_right &= socket_times_out();
    is_right &= ring_times_out();
    signal(SIGWINCH, on_signal);
    is_right &= epoll_wait(poller, &event, 1, 10000) < 0 && errno == EINTR;
    kill(child, SIGKILL);
    return is_right && wait(NULL) == child;
}

static void *call_and_wait(void *unused)
{
    target();
    pthread_barrier_wait(&all_called);
    return unused;
}

static bool pool(void)
{
    pthread_t thread;
    pthread_barrier_init(&all_called, NULL, (unsigned)n + 1);
    for (long i = 0; i < n; i++)
        if (pthread_create(&thread, NULL, call_and_wait, NULL))
            return false;
    pthread_barrier_wait(&all_called);
    return true;
}

// Uses N ms of CPU time, nearly all in user space.
static void *burn(void *unused)
{
    for (struct timespec used = {0}; used.tv_sec * 1000 + used.tv_nsec / 1000000 < n;) {
        run_instructions(1000000);
        clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
    }
    return unused;
}

static void burn_in_thread(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, burn, NULL);
    pthread_join(thread, NULL);
}

static void burn_in_child(void)
{
    if (!fork())
        burn(NULL), _exit(0);
    wait(NULL);
}

static bool delegate(void)
{
    callee = burn_in_thread;
    target();
    callee = burn_in_child;
    target();
    return true;
}

static bool orphan(void)
{
    int ends[2];
    char byte = 0;
    if (pipe(ends) < 0)
        return false;
    if (!fork()) {
        if (!fork())
            burn(NULL);
        _exit(0);
    }
    close(ends[1]);
    return wait(NULL) > 0 && read(ends[0], &byte, 1) == 0 && usleep(200000) == 0;
}

static void yield(void)
{
    swapcontext(&away, &home);
}

// One call of `target`, in the middle of which its thread makes N faults for something else.
static bool suspend_on(void *stack)
{
    callee = yield;
    getcontext(&away);
    away.uc_stack = (stack_t){.ss_sp = stack, .ss_size = STACK_BYTES};
    away.uc_link = &home;
    makecontext(&away, target, 0);
    swapcontext(&home, &away);
    touch_pages(map_pages(n), n, getpagesize());
    return swapcontext(&home, &away) == 0;
}

static bool coroutine(void)
{
    static char stack[STACK_BYTES];
    return suspend_on(stack);
}

static bool coroutine_on_stack(void)
{
    char stack[STACK_BYTES];
    return suspend_on(stack);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        bool (*play)(void);
    } scenes[] = {{"own-function", own_function},
                  {"repeat", repeat},
                  {"identity", identity},
                  {"own-trap", own_trap},
                  {"waits", waits},
                  {"late-input", late_input},
                  {"pool", pool},
                  {"delegate", delegate},
                  {"orphan", orphan},
                  {"coroutine", coroutine},
                  {"coroutine-on-stack", coroutine_on_stack}};
    arguments = argv;
    n = argc > 2 ? strtol(argv[2], NULL, 10) : 0;
    for (size_t i = 0; argc > 1 && i < sizeof scenes / sizeof *scenes; i++)
        if (strcmp(argv[1], scenes[i].name) == 0 && scenes[i].play())
            return puts("finished") < 0;
    return 1;
}
