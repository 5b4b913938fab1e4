// The floor: the least that a program can do to count four software events.
// Usage: minimal COMMAND...   or   minimal -p PID
#include <dirent.h>
#include <linux/perf_event.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum { EVENTS = 4, FDS_MOST = 1 << 17 };

static int fds[FDS_MOST];
static size_t opened;

static void open_on(pid_t task)
{
    for (unsigned i = 0; i < EVENTS && opened < FDS_MOST; i++) {
        const struct perf_event_attr attr = {.size = sizeof attr,
                                             .type = PERF_TYPE_SOFTWARE,
                                             .config = PERF_COUNT_SW_TASK_CLOCK + i,
                                             .inherit = 1,
                                             .disabled = !task,
                                             .enable_on_exec = !task};
        fds[opened++] = (int)syscall(SYS_perf_event_open, &attr, task, -1, -1, PERF_FLAG_FD_CLOEXEC);
    }
}

static void open_on_threads(const char *pid)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%s/task", pid);
    DIR *threads = opendir(path);
    for (const struct dirent *entry; threads && (entry = readdir(threads));)
        if (entry->d_name[0] != '.')
            open_on((pid_t)strtol(entry->d_name, NULL, 10));
}

int main(int argc, char **argv)
{
    pid_t child = 0;
    if (argc > 2 && strcmp(argv[1], "-p") == 0) {
        open_on_threads(argv[2]);
    } else {
        open_on(0);
        if (argc < 2 || posix_spawnp(&child, argv[1], NULL, NULL, argv + 1, environ) != 0 ||
            waitpid(child, NULL, 0) < 0)
            return 1;
    }
    unsigned long long totals[EVENTS] = {0}, count = 0;
    for (size_t i = 0; i < opened; i++) {
        if (read(fds[i], &count, sizeof count) != sizeof count)
            return 1;
        totals[i % EVENTS] += count;
    }
    fprintf(stderr, "%llu %llu %llu %llu\n", totals[0], totals[1], totals[2], totals[3]);
    return 0;
}
