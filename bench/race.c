// Usage: race ROUNDS COMMAND... [::: COMMAND...]...
// Runs the commands in turns, with their output discarded. Prints a line for each: its median wall time and
// CPU time in milliseconds, and its peak memory in KiB. It is in C so that its own memory hides no one's.
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"

enum { COMMANDS_MOST = 8, ROUNDS_MOST = 2000 };

struct runner {
    char **argv;
    double wall[ROUNDS_MOST], cpu[ROUNDS_MOST];
    long peak;
};

static double milliseconds(struct timeval time)
{
    return (double)time.tv_sec * 1e3 + (double)time.tv_usec / 1e3;
}

static void run(struct runner *runner, size_t round, int nowhere)
{
    struct rusage usage;
    int status = 0;
    const int64_t start = clock_now_ns();
    const pid_t child = fork();
    if (child == 0) {
        dup2(nowhere, STDOUT_FILENO);
        dup2(nowhere, STDERR_FILENO);
        execvp(runner->argv[0], runner->argv);
        _exit(127);
    }
    if (wait4(child, &status, 0, &usage) < 0 || !WIFEXITED(status) || WEXITSTATUS(status) > 2) {
        fprintf(stderr, "%s failed\n", runner->argv[0]);
        exit(1);
    }
    runner->wall[round] = (double)(clock_now_ns() - start) / NS_PER_MS;
    runner->cpu[round] = milliseconds(usage.ru_utime) + milliseconds(usage.ru_stime);
    runner->peak = usage.ru_maxrss > runner->peak ? usage.ru_maxrss : runner->peak;
}

static int ascending(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double median(double *values, size_t count)
{
    qsort(values, count, sizeof *values, ascending);
    return values[count / 2];
}

int main(int argc, char **argv)
{
    static struct runner runners[COMMANDS_MOST];
    const size_t rounds = argc > 2 ? strtoul(argv[1], NULL, 10) : 0;
    if (!rounds || rounds > ROUNDS_MOST)
        return 2;
    size_t count = 1;
    runners[0].argv = argv + 2;
    for (int i = 2; i < argc && count < COMMANDS_MOST; i++) {
        if (strcmp(argv[i], ":::") == 0) {
            argv[i] = NULL;
            runners[count++].argv = argv + i + 1;
        }
    }
    const int nowhere = open("/dev/null", O_WRONLY | O_CLOEXEC);
    // A fresh order each round, so that none always runs in another's wake.
    for (size_t round = 0; round < rounds; round++) {
        size_t order[COMMANDS_MOST] = {0};
        for (size_t i = 0; i < count; i++) {
            const size_t other = (size_t)random() % (i + 1);
            order[i] = order[other];
            order[other] = i;
        }
        for (size_t i = 0; i < count; i++)
            run(&runners[order[i]], round, nowhere);
    }
    for (size_t i = 0; i < count; i++)
        printf("%f %f %ld\n", median(runners[i].wall, rounds), median(runners[i].cpu, rounds),
               runners[i].peak);
    return 0;
}
