// Usage: litter fork|exec|thread LINES COUNT
// Starts LINES tasks at once, each of which starts COUNT more, one after another. The Nth of those is named
// nN and makes N % 97 calls of getppid, yielding between them, and as many calls of `marked`; no other task
// makes any. With `exec` it is a program, by a link of that name in the current folder.
//        litter heir 0 COUNT
// A second thread makes COUNT calls and executes ./n5, which makes 5 more.
//        litter many 0 COUNT
// COUNT threads, one after another, make one call each.
//        litter again 0 COUNT
// A child with the pid 100 makes COUNT calls, and then another with that pid twice as many.
#include <linux/sched.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "known.h"

enum { MODULUS = 97, LINES_MAX = 64 };

static const char *way;
static long count;

STAYS_A_FUNCTION static void marked(void)
{
    syscall(SYS_getppid);
}

static void make_calls(long calls)
{
    for (long i = 0; i < calls; i++) {
        marked();
        if (i % 32 == 0)
            sched_yield();
    }
}

static void execute(long number)
{
    char path[32];
    snprintf(path, sizeof path, "./n%ld", number);
    if (link("litter", path) < 0 && access(path, X_OK) < 0)
        abort();
    execl(path, path, NULL);
    abort();
}

static void *child(void *number)
{
    char name[32];
    snprintf(name, sizeof name, "n%ld", *(const long *)number);
    if (strcmp(way, "exec") == 0)
        execute(*(const long *)number);
    prctl(PR_SET_NAME, name);
    make_calls(*(const long *)number % MODULUS);
    return NULL;
}

static void start(pthread_t *thread, void *(*body)(void *), long *argument)
{
    if (strcmp(way, "thread") == 0) {
        if (pthread_create(thread, NULL, body, argument) != 0)
            abort();
        return;
    }
    const pid_t pid = fork();
    if (pid < 0)
        abort();
    if (pid == 0)
        _exit(body(argument) != NULL);
}

static void await(const pthread_t *thread)
{
    if (strcmp(way, "thread") == 0)
        pthread_join(*thread, NULL);
    else
        wait(NULL);
}

static void *line(void *first)
{
    pthread_t thread;
    for (long number = *(const long *)first; number < *(const long *)first + count; number++) {
        start(&thread, child, &number);
        await(&thread);
    }
    return NULL;
}

static void *heir(void *unused)
{
    make_calls(count);
    execute(5);
    return unused;
}

static void *one_call(void *unused)
{
    marked();
    return unused;
}

static void call_with_fixed_pid(long calls)
{
    const pid_t pid = 100;
    const struct clone_args arguments = {
        .exit_signal = SIGCHLD, .set_tid = (uintptr_t)&pid, .set_tid_size = 1};
    if (syscall(SYS_clone3, &arguments, sizeof arguments) == 0) {
        make_calls(calls);
        _exit(0);
    }
    wait(NULL);
}

int main(int argc, char **argv)
{
    pthread_t threads[LINES_MAX];
    long firsts[LINES_MAX];
    if (argc < 4) {
        make_calls(strtol(argv[0] + strlen("./n"), NULL, 10) % MODULUS);
        return 0;
    }
    way = argv[1];
    count = strtol(argv[3], NULL, 10);
    if (strcmp(way, "heir") == 0 && pthread_create(threads, NULL, heir, NULL) == 0)
        pause();
    for (long i = 0; strcmp(way, "many") == 0 && i < count; i++)
        if (pthread_create(threads, NULL, one_call, NULL) == 0)
            pthread_join(threads[0], NULL);
    for (long i = 1; strcmp(way, "again") == 0 && i <= 2; i++)
        call_with_fixed_pid(i * count);
    const long lines = strtol(argv[2], NULL, 10) % LINES_MAX;
    for (long i = 0; i < lines; i++) {
        firsts[i] = i * count;
        start(&threads[i], line, &firsts[i]);
    }
    for (long i = 0; i < lines; i++)
        await(&threads[i]);
    return 0;
}
