#include "machine/process.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/cpuset.h"
#include "base/file.h"
#include "base/text.h"
#include "machine/task_stat.h"

static int_vec numbers_among(struct arena *arena, const string_vec *words)
{
    int_vec numbers = {0};
    uint64_t number = 0;
    vec_each (word, words)
        if (text_to_u64(*word, &number))
            vec_push(arena, &numbers, (int)number);
    vec_sort(&numbers, int_compare);
    return numbers;
}

static bool list_numbers(struct arena *arena, const char *folder, int_vec *numbers)
{
    string_vec names;
    if (!file_list(arena, folder, &names))
        return false;
    *numbers = numbers_among(arena, &names);
    return true;
}

bool process_list_all(struct arena *arena, int_vec *pids)
{
    return list_numbers(arena, "/proc", pids);
}

// The folder has a link for each thread, and two of its own. That is far cheaper than any file in it.
size_t process_thread_count(pid_t pid)
{
    char folder[32];
    struct stat status;
    snprintf(folder, sizeof folder, "/proc/%d/task", pid);
    return stat(folder, &status) == 0 && status.st_nlink > 2 ? status.st_nlink - 2 : 0;
}

bool process_threads(struct arena *arena, pid_t pid, int_vec *tids)
{
    if (process_thread_count(pid) == 1) {
        *tids = (int_vec){0};
        vec_push(arena, tids, pid);
        return true;
    }
    return list_numbers(arena, arena_printf(arena, "/proc/%d/task", pid), tids);
}

const char *process_name(struct arena *arena, pid_t tid)
{
    const char *name = file_read_value(arena, arena_printf(arena, "/proc/%d/comm", tid));
    return name ? name : "";
}

const char *process_status(struct arena *arena, pid_t tid)
{
    return file_read(arena, arena_printf(arena, "/proc/%d/status", tid), SIZE_MAX, NULL);
}

uint64_t process_status_number(const char *status, const char *heading, size_t index, int base)
{
    char *at = status ? strstr(status, heading) : NULL;
    if (!at)
        return 0;
    at += strlen(heading);
    uint64_t number = 0;
    for (size_t i = 0; i <= index; i++)
        number = strtoull(at, &at, base);
    return number;
}

static uint64_t status_number(pid_t tid, const char *heading)
{
    struct arena scratch = {0};
    const uint64_t number = process_status_number(process_status(&scratch, tid), heading, 0, 10);
    arena_free(&scratch);
    return number;
}

pid_t process_of_thread(pid_t tid)
{
    return (pid_t)status_number(tid, "\nTgid:");
}

pid_t process_parent(pid_t tid)
{
    return (pid_t)status_number(tid, "\nPPid:");
}

// X if the task is gone.
static char state_of(pid_t tid)
{
    struct task_stat stat;
    if (!task_stat_read(tid, true, &stat))
        return 'X';
    return stat.state;
}

bool process_is_alive(pid_t tid)
{
    return !strchr("ZX", state_of(tid));
}

bool process_is_at_rest(pid_t tid)
{
    return !strchr("RD", state_of(tid));
}

bool process_others_are_runnable(void)
{
    struct arena scratch = {0};
    const char *load = file_read_value(&scratch, "/proc/loadavg");
    const bool is_alone = load && strstr(load, " 1/");
    arena_free(&scratch);
    return !is_alone;
}

static int64_t ticks_ns(const string_vec *fields, size_t index)
{
    return strtoll(fields->items[index], NULL, 10) * (NS_PER_SECOND / sysconf(_SC_CLK_TCK));
}

bool process_add_times(pid_t pid, bool one_thread, struct cpu_times *times)
{
    struct task_stat stat;
    if (!task_stat_read(pid, one_thread, &stat))
        return false;
    times->user_ns += task_stat_ns(&stat, STAT_USER);
    times->system_ns += task_stat_ns(&stat, STAT_SYSTEM);
    if (!one_thread) {
        times->user_ns += task_stat_ns(&stat, STAT_CHILDREN_USER);
        times->system_ns += task_stat_ns(&stat, STAT_CHILDREN_SYSTEM);
    }
    return true;
}

int64_t process_time_taken_away(void)
{
    enum { INTERRUPTS = 5, SOFT_INTERRUPTS, STOLEN };
    char line[256] = "";
    FILE *stat = fopen("/proc/stat", "re");
    if (!stat)
        return 0;
    const bool is_read = fgets(line, sizeof line, stat) && text_starts_with(line, "cpu  ");
    fclose(stat);
    struct arena scratch = {0};
    const string_vec fields = text_split(&scratch, is_read ? line + strlen("cpu  ") : "", " ");
    int64_t sum = 0;
    for (size_t i = INTERRUPTS; i <= STOLEN && i < fields.count; i++)
        sum += ticks_ns(&fields, i);
    arena_free(&scratch);
    return sum;
}

enum cpu_field { CPU_NUMBER, CPU_USER, CPU_NICE, CPU_SYSTEM, CPU_IDLE, CPU_IOWAIT, CPU_FIELDS };

struct cpu_line {
    int cpu;
    string_vec fields;
};

typedef VEC(struct cpu_line) cpu_line_vec;

// Those of /proc/stat, in rising order.
static cpu_line_vec read_cpu_lines(struct arena *arena)
{
    const char *stat = file_read(arena, "/proc/stat", SIZE_MAX, NULL);
    const string_vec lines = text_split(arena, stat ? stat : "", "\n");
    cpu_line_vec found = {0};
    vec_each (line, &lines) {
        if (!text_starts_with(*line, "cpu"))
            continue;
        const string_vec fields = text_split(arena, *line + strlen("cpu"), " ");
        uint64_t cpu = 0;
        if (fields.count >= CPU_FIELDS && text_to_u64(fields.items[CPU_NUMBER], &cpu) &&
            cpu < CPUSET_MAX_CPUS)
            vec_push(arena, &found, {(int)cpu, fields});
    }
    return found;
}

bool process_add_cpu_times(const int_vec *cpus, struct cpu_times *times)
{
    struct arena scratch = {0};
    const cpu_line_vec lines = read_cpu_lines(&scratch);
    vec_each (line, &lines) {
        if (cpuset_has(cpus, line->cpu)) {
            times->user_ns += ticks_ns(&line->fields, CPU_USER) + ticks_ns(&line->fields, CPU_NICE);
            times->system_ns += ticks_ns(&line->fields, CPU_SYSTEM);
        }
    }
    arena_free(&scratch);
    return lines.count > 0;
}

idle_time_vec process_idle_times(struct arena *arena)
{
    const cpu_line_vec lines = read_cpu_lines(arena);
    idle_time_vec times = {0};
    vec_each (line, &lines) {
        while (times.count < (size_t)line->cpu)
            vec_push(arena, &times, -1);
        vec_push(arena, &times, ticks_ns(&line->fields, CPU_IDLE) + ticks_ns(&line->fields, CPU_IOWAIT));
    }
    return times;
}

int_vec process_own_children(struct arena *arena)
{
    const char *list = file_read(arena, "/proc/thread-self/children", SIZE_MAX, NULL);
    const string_vec words = text_split(arena, list ? list : "", " ");
    return numbers_among(arena, &words);
}

// A line is "start-end permissions offset major:minor inode path".
static struct mapping parse_mapping(const char *line)
{
    struct mapping mapping = {0};
    char *at = NULL;
    mapping.start = strtoull(line, &at, 16);
    mapping.end = strtoull(at + 1, &at, 16);
    mapping.executable = at[3] == 'x';
    mapping.offset = strtoull(at + sizeof "rwxp", &at, 16);
    const unsigned major = (unsigned)strtoul(at, &at, 16);
    mapping.device = makedev(major, (unsigned)strtoul(at + 1, &at, 16));
    mapping.inode = strtoull(at, &at, 10);
    mapping.path = at + strspn(at, " ");
    return mapping;
}

mapping_vec process_all_mappings(struct arena *arena, pid_t tid)
{
    const char *maps = file_read(arena, arena_printf(arena, "/proc/%d/maps", tid), SIZE_MAX, NULL);
    const string_vec lines = text_split(arena, maps ? maps : "", "\n");
    mapping_vec mappings = {0};
    vec_each (line, &lines)
        if (strchr(*line, ':'))
            vec_push(arena, &mappings, parse_mapping(*line));
    return mappings;
}

mapping_vec process_mappings(struct arena *arena, pid_t tid)
{
    const mapping_vec all = process_all_mappings(arena, tid);
    mapping_vec of_files = {0};
    vec_each (mapping, &all)
        if (mapping->path[0] == '/')
            vec_push(arena, &of_files, *mapping);
    return of_files;
}

const char *process_mapping_link(struct arena *arena, pid_t tid, const struct mapping *mapping)
{
    return arena_printf(arena, "/proc/%d/map_files/%jx-%jx", tid, (uintmax_t)mapping->start,
                        (uintmax_t)mapping->end);
}

// The last of the numbers on a line of a status file.
static long last_number(const char *status, const char *heading, long otherwise)
{
    const char *line = strstr(status, heading);
    const char *tab = line ? memrchr(line, '\t', strcspn(line + 1, "\n") + 1) : NULL;
    return tab ? strtol(tab, NULL, 10) : otherwise;
}

bool process_identify(pid_t pid, struct process_identity *identity)
{
    struct arena scratch = {0};
    const char *status = process_status(&scratch, pid);
    struct task_stat stat;
    const bool found = status && task_stat_read(pid, false, &stat);
    if (found)
        *identity = (struct process_identity){.owner = (uid_t)last_number(status, "\nUid:", -1),
                                              .inner_pid = (pid_t)last_number(status, "\nNStgid:", pid),
                                              .started_ns = task_stat_ns(&stat, STAT_STARTED) -
                                                            clock_read_ns(CLOCK_BOOTTIME) + clock_now_ns()};
    arena_free(&scratch);
    return found;
}

string_vec process_search_path(struct arena *arena)
{
    const char *search = getenv("PATH");
    const string_vec folders = text_split(arena, search ? search : "/bin:/usr/bin", ":");
    vec_each (folder, &folders)
        if (!**folder)
            *folder = ".";
    return folders;
}

const char *process_find_program(struct arena *arena, const char *name)
{
    if (strchr(name, '/'))
        return access(name, F_OK) == 0 ? name : NULL;
    const string_vec folders = process_search_path(arena);
    vec_each (folder, &folders) {
        const char *path = arena_printf(arena, "%s/%s", *folder, name);
        if (access(path, X_OK) == 0 && !file_is_folder(path))
            return path;
    }
    return NULL;
}
