// Usage: brood LINES CALLS  Prints its pid, and has LINES lines of descendants, in each of which a process
// forks its successor and exits, over and over, and as many children that only wait. After SIGUSR1 every
// waiting child calls getppid once and each line's processes do so once each, until the line has made CALLS.
// Then it exits.
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

static volatile sig_atomic_t *released;
static pid_t root;

static void release(int signal_number)
{
    *released = signal_number;
}

static void run_line(long calls)
{
    while (calls && kill(root, 0) == 0) {
        if (*released) {
            syscall(SYS_getppid);
            calls--;
        }
        const pid_t next = fork();
        if (next > 0)
            break;
    }
    _exit(0);
}

static void wait_and_call(void)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    while (!*released)
        usleep(1000);
    syscall(SYS_getppid);
    _exit(0);
}

int main(int argc, char **argv)
{
    released = mmap(NULL, sizeof *released, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (argc != 3 || released == MAP_FAILED || prctl(PR_SET_CHILD_SUBREAPER, 1) < 0)
        return 1;
    root = getpid();
    signal(SIGUSR1, release);
    for (long line = strtol(argv[1], NULL, 10); line > 0; line--) {
        if (fork() == 0)
            run_line(strtol(argv[2], NULL, 10));
        if (fork() == 0)
            wait_and_call();
    }
    printf("%d\n", root);
    fflush(stdout);
    while (wait(NULL) > 0)
        continue;
    return 0;
}
