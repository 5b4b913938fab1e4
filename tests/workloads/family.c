// Usage: family CASE N [COMMAND...]  Processes whose memory and faults are known; see `main`.
#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "known.h"

enum { SHARE_BYTES = 40 << 20, HOLD_US = 400000 };

static void touch(long pages)
{
    touch_pages(map_pages(pages), pages, getpagesize());
}

static void take_share(void)
{
    touch(SHARE_BYTES / getpagesize());
}

static void take_five_shares(void)
{
    for (int i = 0; i < 5; i++)
        take_share();
}

static volatile char *inherited;

static void write_inherited(void)
{
    touch_pages(inherited, SHARE_BYTES / getpagesize(), getpagesize());
}

static void wait_for_all(void)
{
    while (wait(NULL) > 0)
        continue;
}

// Each child does `work`. All of them live on until the last has done it, and a while longer.
static void at_once(long count, void (*work)(void), useconds_t hold_us)
{
    int working[2];
    char none = 0;
    if (pipe(working) < 0)
        abort();
    for (long i = 0; i < count; i++) {
        if (fork() != 0)
            continue;
        if (work)
            work();
        close(working[1]);
        const ssize_t got = read(working[0], &none, 1);
        usleep(hold_us);
        _exit((int)got);
    }
    close(working[1]);
    wait_for_all();
}

static void *hold_share(void *unused)
{
    take_share();
    usleep(HOLD_US);
    return unused;
}

static void leave_to_a_thread(void)
{
    pthread_t thread;
    if (pthread_create(&thread, NULL, hold_share, NULL) != 0)
        abort();
    pthread_exit(NULL);
}

static int linger(void *unused)
{
    return usleep(HOLD_US) || unused;
}

static void borrow(void)
{
    static char stack[1 << 16] __attribute__((aligned(16)));
    clone(linger, stack + sizeof stack, CLONE_VM | CLONE_VFORK | SIGCHLD, NULL);
    wait_for_all();
}

// The faults are the kernel's, as it fills the buffer.
static void read_pages(long pages)
{
    const size_t bytes = (size_t)(pages * getpagesize());
    if (read(open("/dev/zero", O_RDONLY), (void *)map_pages(pages), bytes) != (ssize_t)bytes)
        abort();
}

static void unaccounted(long pages)
{
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL, .sa_flags = SA_NOCLDWAIT}, NULL);
    if (fork() == 0)
        touch(pages);
    wait_for_all();
}

static void sandbox(long refusal, char **command)
{
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_perf_event_open, 2, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_kcmp, 1, 0),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | (unsigned)refusal),
    };
    const struct sock_fprog program = {sizeof rules / sizeof *rules, rules};
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
        prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) == 0)
        execvp(command[0], command);
    abort();
}

int main(int argc, char **argv)
{
    if (argc < 3)
        return 2;
    const char *name = argv[1];
    const long count = strtol(argv[2], NULL, 10);
    if (strcmp(name, "apart") == 0) { // N shares
        at_once(count, take_share, HOLD_US);
    } else if (strcmp(name, "headless") == 0) { // N shares, in processes whose main threads have exited
        at_once(count, leave_to_a_thread, 0);
    } else if (strcmp(name, "climbing") == 0) { // 5 N shares, given up as soon as they are had
        at_once(count, take_five_shares, 0);
    } else if (strcmp(name, "in-turn") == 0) { // one share at a time
        for (long i = 0; i < count; i++)
            at_once(1, take_share, HOLD_US);
    } else if (strcmp(name, "sharing") == 0 || strcmp(name, "hiding") == 0) { // one share among N children
        prctl(PR_SET_DUMPABLE, strcmp(name, "sharing") == 0);
        take_share();
        at_once(count, NULL, HOLD_US);
    } else if (strcmp(name, "copying") == 0) { // one share, which N children each write to
        inherited = map_pages(SHARE_BYTES / getpagesize());
        write_inherited();
        at_once(count, write_inherited, HOLD_US);
    } else if (strcmp(name, "borrowing") == 0) { // one share, lent to a child as by vfork
        take_share();
        borrow();
    } else if (strcmp(name, "reading") == 0) {
        read_pages(count);
    } else if (strcmp(name, "unaccounted") == 0) {
        unaccounted(count);
    } else { // refuses with errno N what a container does
        sandbox(count, argv + 3);
    }
    return 0;
}
