// Usage: storm SEED [ROUNDS]  Three threads fork, spawn, exec, signal, stop and kill, as the seed says. It
// prints how often `target` was called, and a digest of every status and signal seen; both depend on the seed
// alone. Tasks that get killed never call `target`.
#include <err.h>
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "known.h"

enum { THREADS = 3 };

static struct {
    atomic_long calls, digest;
} * shared;
static long rounds = 40;
static char *program;

STAYS_A_FUNCTION static void target(void)
{
    shared->calls++;
}

static void call(long times)
{
    for (long i = 0; i < times; i++)
        target();
}

static void *call_in_thread(void *times)
{
    call(*(const long *)times);
    return NULL;
}

static void on_signal(int number)
{
    shared->digest += number;
    target();
}

static void await(pid_t child, int options)
{
    int status = 0;
    if (child < 0 || waitpid(child, &status, options) != child)
        err(1, "child %d", child);
    shared->digest += status;
}

static void fork_caller(long size)
{
    const pid_t child = fork();
    if (!child)
        call(size), _exit((int)size);
    await(child, 0);
}

static void start_caller(long size)
{
    pthread_t thread;
    if (pthread_create(&thread, NULL, call_in_thread, &size) || pthread_join(thread, NULL))
        abort();
}

static void spawn(long size)
{
    pid_t child = -1;
    posix_spawn(&child, program, NULL, NULL, (char *[]){program, NULL}, environ);
    call(size);
    await(child, 0);
}

static void signal_self(long size)
{
    raise(size % 2 ? SIGTRAP : SIGUSR1);
}

static void call_with_signals_blocked(long size)
{
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    raise(SIGTRAP);
    call(size);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

static void *fork_for_ever(void *unused)
{
    for (;;)
        if (fork() == 0 || (wait(NULL) < 0 && errno != ECHILD))
            _exit(0);
    return unused;
}

static void *idle(void *unused)
{
    return unused;
}

static void *start_threads_for_ever(void *unused)
{
    for (pthread_t thread; pthread_create(&thread, NULL, idle, NULL) == 0;)
        pthread_join(thread, NULL);
    return unused;
}

// The pipe ends only when every orphan has, so one that is left stopped hangs the storm.
static void disturb_breeder(long size, bool by_exec)
{
    int ends[2];
    char byte = 0;
    const pid_t keeper = fork();
    if (keeper) {
        await(keeper, 0);
        return;
    }
    if (pipe(ends) < 0)
        abort();
    const pid_t child = fork();
    if (!child) {
        pthread_t thread;
        pthread_create(&thread, NULL, start_threads_for_ever, NULL);
        pthread_create(&thread, NULL, fork_for_ever, NULL);
        usleep((unsigned)size * 100);
        if (by_exec)
            execl(program, program, NULL);
        kill(getpid(), SIGKILL);
    }
    close(ends[1]);
    await(child, 0);
    _exit((int)read(ends[0], &byte, 1));
}

static void kill_breeder(long size)
{
    disturb_breeder(size, false);
}

static void exec_in_breeder(long size)
{
    disturb_breeder(size, true);
}

// SIGCONT cancels any stop signal that is on its way.
static void stop_and_continue(long size)
{
    const pid_t child = fork();
    if (!child)
        raise(SIGSTOP), call(size * 5), _exit(7);
    await(child, WUNTRACED);
    for (long i = 0; i < size; i++)
        kill(child, i % 3 ? SIGCONT : SIGSTOP), usleep(30);
    kill(child, SIGCONT);
    await(child, 0);
}

static void *outlive_leader(void *size)
{
    usleep(200);
    call_in_thread(size);
    _exit(5);
}

static void exit_leader_first(long size)
{
    const pid_t child = fork();
    if (!child) {
        pthread_t thread;
        pthread_create(&thread, NULL, outlive_leader, &size);
        syscall(SYS_exit, 5);
    }
    await(child, 0);
}

static void *blow(void *seed)
{
    static void (*const actions[])(long) = {fork_caller,     start_caller,      spawn,
                                            signal_self,     kill_breeder,      call_with_signals_blocked,
                                            exec_in_breeder, stop_and_continue, exit_leader_first};
    unsigned state = *(const unsigned *)seed;
    for (long i = 0; i < rounds; i++) {
        const size_t action = (size_t)rand_r(&state) % (sizeof actions / sizeof *actions);
        actions[action](1 + rand_r(&state) % 20);
    }
    return NULL;
}

int main(int argc, char **argv)
{
    if (argc < 2)
        return 3;
    program = argv[0];
    rounds = argc > 2 ? strtol(argv[2], NULL, 10) : rounds;
    shared = mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    signal(SIGTRAP, on_signal);
    signal(SIGUSR1, on_signal);
    pthread_t threads[THREADS];
    unsigned seeds[THREADS];
    for (unsigned i = 0; i < THREADS; i++) {
        seeds[i] = (unsigned)strtoul(argv[1], NULL, 10) * THREADS + i;
        pthread_create(&threads[i], NULL, blow, &seeds[i]);
    }
    for (long i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    printf("%ld %ld\n", shared->calls, shared->digest);
    return 0;
}
