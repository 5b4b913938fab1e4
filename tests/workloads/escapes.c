// Usage: escapes HOW  Does 20 million instructions, and then leaves in a way that a simulator may miss.
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "known.h"

static pthread_barrier_t all_started;

static void *wait_for_all(void *unused)
{
    pthread_barrier_wait(&all_started);
    return unused;
}

static void run_threads(unsigned count)
{
    pthread_t thread;
    pthread_attr_t small;
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, 1 << 18);
    pthread_barrier_init(&all_started, NULL, count + 1);
    for (unsigned i = 0; i < count; i++)
        pthread_create(&thread, &small, wait_for_all, NULL);
    wait_for_all(NULL);
}

static void work_in_child_that_is_killed(void)
{
    int ends[2];
    char byte = 0;
    if (pipe(ends) < 0)
        abort();
    const pid_t child = fork();
    if (child == 0) {
        run_instructions(20000000);
        _exit(write(ends[1], "", 1) + pause() < 0);
    }
    if (read(ends[0], &byte, 1) == 1)
        kill(child, SIGKILL);
}

int main(int argc, char **argv)
{
    char *const truth[] = {"/bin/true", NULL};
    const char *how = argc > 1 ? argv[1] : "";
    if (strcmp(how, "killed-child") == 0)
        work_in_child_that_is_killed();
    else
        run_instructions(20000000);
    if (strcmp(how, "fork-twice") == 0 && fork() == 0)
        _exit(0);
    if (strcmp(how, "raw-exec") == 0)
        syscall(SYS_execve, truth[0], truth, environ);
    if ((strcmp(how, "raw-fork") == 0 || strcmp(how, "fork-twice") == 0) &&
        syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0) == 0)
        _exit(0);
    if (strcmp(how, "threads") == 0)
        run_threads(600);
    while (wait(NULL) > 0)
        continue;
    return 0;
}
