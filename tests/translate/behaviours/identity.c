// What belongs to the command: its descriptors, user, environment, names and view of the machine.
#include <asm/prctl.h>
#include <cpuid.h>
#include <dirent.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <time.h>

#include "behaviours.h"

BEHAVIOUR(listed, "own-descriptors", 1)
{
    DIR *folder = opendir("/proc/self/fd");
    if (!folder)
        skip("needs /proc");
    for (const struct dirent *entry; (entry = readdir(folder));)
        puts(entry->d_name);
    closedir(folder);
    SHOW(dup(0));
    work();
}

static void raise_descriptor_limit(void)
{
    if (setrlimit(RLIMIT_NOFILE, &(struct rlimit){1200, 1200}) != 0)
        skip("needs 1,200 descriptors");
}

BEHAVIOUR(closed, "own-descriptors-closed", 2)
{
    struct rlimit limit;
    getrlimit(RLIMIT_NOFILE, &limit);
    for (rlim_t fd = 3; fd < limit.rlim_cur && fd < 70000; fd++)
        if (fcntl((int)fd, F_GETFD) >= 0 || close((int)fd) == 0)
            SHOW(fd);
    work();
    become("own-descriptors");
}

BEHAVIOUR(range_closed, "own-descriptors-close-range", 2)
{
    close_range(3, ~0U, CLOSE_RANGE_CLOEXEC);
    const pid_t child = fork();
    if (child == 0) {
        close_range(0, ~0U, 0);
        become("work");
    }
    show_end_of(child);
    become("own-descriptors");
}

BEHAVIOUR(overwritten, "own-descriptors-overwritten", 1)
{
    raise_descriptor_limit();
    for (int fd = 3; fd <= 1100; fd++)
        REQUIRE(dup2(0, fd) == fd);
    become("own-descriptors");
}

BEHAVIOUR(exhausted, "own-descriptors-exhausted", 1)
{
    // Under a higher limit, the engine's two descriptors are among those that it allows.
    if (setrlimit(RLIMIT_NOFILE, &(struct rlimit){1024, 1024}) != 0)
        skip("needs 1,024 descriptors");
    long opened = 0;
    while (open("/dev/null", O_RDONLY | O_CLOEXEC) >= 0)
        opened++;
    SHOW(opened);
    pthread_join(start_thread(work_in_thread, NULL), NULL);
}

BEHAVIOUR(user, "user", HELPER)
{
    printf("%d %d\n", getuid(), geteuid());
    work();
}

BEHAVIOUR(nobody, "own-user", 3)
{
    if (setgid(65534) != 0 || setuid(65534) != 0)
        skip("needs root");
    pthread_join(start_thread(work_in_thread, NULL), NULL);
    const pid_t child = fork();
    if (child == 0)
        become("user");
    show_end_of(child);
    become("user");
}

BEHAVIOUR(environment, "own-environment", 0)
{
    for (char **variable = environ; *variable; variable++)
        puts(*variable);
    show_file("/proc/self/environ");
}

BEHAVIOUR(new_environment, "own-environment-after-exec", 0)
{
    execve(arguments[0], command_for("own-environment"), (char *[]){"B=1", "A=", "B=2", "no sign", "", NULL});
}

static void show_link(const char *path)
{
    char target[4096] = "";
    const ssize_t length = readlink(path, target, sizeof target - 1);
    printf("%zd %s\n", length, target);
}

static void show_program_of(pid_t id)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/exe", id);
    show_link(path);
}

BEHAVIOUR(names, "own-names", 0)
{
    show_file("/proc/self/cmdline");
    show_file("/proc/self/comm");
    puts((const char *)getauxval(AT_EXECFN)); // NOLINT(performance-no-int-to-ptr)
    prctl(PR_SET_NAME, "renamed");
    show_file("/proc/self/comm");
    arguments[1][0] = 'O';
    show_file("/proc/self/cmdline");
}

BEHAVIOUR(program, "own-program", 0)
{
    show_link("/proc/self/exe");
    show_link("/proc/thread-self/exe");
    show_program_of(getpid());
    char start[4];
    SHOW(readlinkat(open("/proc/self", O_PATH), "exe", start, sizeof start));
    struct stat real = {0}, named = {0}, opened = {0};
    REQUIRE(stat(arguments[0], &real) == 0 && stat("/proc/self/exe", &named) == 0);
    REQUIRE(fstat(open("/proc/self/exe", O_RDONLY), &opened) == 0);
    SHOW(named.st_ino == real.st_ino);
    SHOW(opened.st_ino == real.st_ino);
}

BEHAVIOUR(parents_program, "own-program-seen-by-a-child", 0)
{
    const pid_t child = fork();
    if (child == 0) {
        show_program_of(getppid());
        execl("/bin/sh", "sh", "-c", "readlink /proc/$PPID/exe", NULL);
        _exit(99);
    }
    show_end_of(child);
}

BEHAVIOUR(execute_again, "execute-again", HELPER)
{
    SHOW(open("/proc/self/exe", O_RDONLY | O_CLOEXEC) >= 0);
    become("user");
}

BEHAVIOUR(nameless, "own-program-without-a-name", 1)
{
    const int copy = memfd_create("copy", MFD_CLOEXEC), original = open(arguments[0], O_RDONLY | O_CLOEXEC);
    while (sendfile(copy, original, NULL, 1 << 20) > 0)
        continue;
    fexecve(copy, command_for("execute-again"), environ);
    exit(99);
}

// Collectors find the stack this way, and allocators grow the heap.
BEHAVIOUR(memory, "own-stack-and-heap", 0)
{
    pthread_attr_t attributes;
    void *stack = NULL;
    size_t bytes = 0;
    REQUIRE(pthread_getattr_np(pthread_self(), &attributes) == 0);
    pthread_attr_getstack(&attributes, &stack, &bytes);
    SHOW((size_t)&bytes - (size_t)stack < bytes);
    char *heap = sbrk(256 << 20);
    REQUIRE((long)heap != -1);
    heap[(256 << 20) - 1] = 1;
    SHOW((char *)sbrk(-(256 << 20)) - heap);
    sbrk(256 << 20);
    SHOW(heap[(256 << 20) - 1]);
}

BEHAVIOUR(addresses, "addresses", HELPER)
{
    char local = 0;
    void *small = malloc(1), *large = malloc(1 << 20);
    printf("%p %p %p %p %p\n", (void *)&size, (void *)&local, small, large, (void *)stdout);
    // The kernel aligns large mappings by itself, and moves one that cannot grow.
    const int program = open("/proc/self/exe", O_RDONLY | O_CLOEXEC);
    void *file = mmap(NULL, 5 << 20, PROT_READ, MAP_PRIVATE, program, 0);
    large = realloc(large, 64 << 20);
    printf("%p %p %#lx\n", file, large, getauxval(AT_SYSINFO_EHDR));
    free(small);
    free(large);
}

// Allows only what the rest of the program needs; the size says how the filter treats all else.
BEHAVIOUR(filtered, "filtered", HELPER)
{
    const uint32_t verdicts[] = {SECCOMP_RET_ALLOW, SECCOMP_RET_KILL_PROCESS, SECCOMP_RET_TRAP};
    struct sock_filter steps[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_exit_group, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
        BPF_STMT(BPF_RET | BPF_K, verdicts[size]),
    };
    REQUIRE(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
    if (prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){4, steps}) != 0)
        skip("needs seccomp");
    _exit(0);
}

BEHAVIOUR(cpu, "cpu", HELPER)
{
    unsigned a = 0, b = 0, c = 0, d = 0;
    __cpuid_count(7, 0, a, b, c, d);
    SHOW(!!(b & bit_AVX512F));
    SHOW(!!__builtin_cpu_supports("avx512f"));
    SHOW(!!__builtin_cpu_supports("sse2"));
}

BEHAVIOUR(gs, "gs-segment", HELPER)
{
    static long cell = 42;
    long value = 0;
    syscall(SYS_arch_prctl, ARCH_SET_GS, &cell);
    __asm__ volatile("mov %%gs:0, %0" : "=r"(value));
    SHOW(value);
}

// Runs its arguments where no memory may become executable.
BEHAVIOUR(mdwe, "deny-write-execute", HELPER)
{
    enum { SET_MDWE = 65, REFUSE_EXEC_GAIN = 1 };
    if (prctl(SET_MDWE, REFUSE_EXEC_GAIN, 0, 0, 0) != 0)
        skip("needs PR_SET_MDWE, of Linux 6.3");
    execvp(arguments[3], arguments + 3);
    exit(99);
}

static struct timespec deadline(clockid_t clock)
{
    struct timespec time;
    clock_gettime(clock, &time);
    time.tv_nsec += size * 1000000;
    return (struct timespec){time.tv_sec + time.tv_nsec / 1000000000, time.tv_nsec % 1000000000};
}

// Waits five times for `size` milliseconds, four of them until a time that it read from a clock.
BEHAVIOUR(waits, "timed-waits", HELPER)
{
    pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    pthread_cond_t never = PTHREAD_COND_INITIALIZER;
    pthread_mutex_lock(&mutex);
    for (clockid_t clock = CLOCK_REALTIME; clock <= CLOCK_MONOTONIC; clock++) {
        struct timespec until = deadline(clock);
        REQUIRE(clock_nanosleep(clock, TIMER_ABSTIME, &until, NULL) == 0);
        until = deadline(clock);
        REQUIRE(pthread_cond_clockwait(&never, &mutex, clock, &until) == ETIMEDOUT);
    }
    usleep((useconds_t)size * 1000);
}
