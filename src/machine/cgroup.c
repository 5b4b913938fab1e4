#include "machine/cgroup.h"

#include <fcntl.h>
#include <fts.h>
#include <limits.h>
#include <math.h>
#include <mntent.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"

// A version 1 hierarchy that holds the perf_event controller takes it away from version 2.
static bool find_mount(struct machine *machine, const char **mount, struct error *error)
{
    *mount = NULL;
    FILE *mounts = setmntent(machine_path(machine, "/proc/mounts"), "re");
    for (const struct mntent *entry; mounts && (entry = getmntent(mounts));)
        if ((text_equal(entry->mnt_type, "cgroup") && hasmntopt(entry, "perf_event")) ||
            (text_equal(entry->mnt_type, "cgroup2") && !*mount))
            *mount = arena_strdup(machine->arena, entry->mnt_dir);
    if (mounts)
        endmntent(mounts);
    if (*mount)
        return true;
    error_set(error, "no cgroup hierarchy with the perf_event controller is mounted");
    return remedy(error, "mount one: sudo mount -t cgroup2 none /sys/fs/cgroup");
}

static const char *folder_of(struct machine *machine, const char *mount, const char *name)
{
    return machine_path(machine, "%s/%s", text_starts_with(name, mount) ? "" : mount, name);
}

bool cgroup_path(struct machine *machine, const char *name, const char **path, struct error *error)
{
    const char *mount = NULL;
    if (!find_mount(machine, &mount, error))
        return false;
    *path = folder_of(machine, mount, name);
    if (file_is_folder(*path))
        return true;
    error_set(error, "there is no cgroup '%.200s' under %s", name, mount);
    return remedy(error, "/proc/PID/cgroup names a process's cgroup");
}

bool cgroup_real_path(struct machine *machine, const char *name, const char **path, struct error *error)
{
    char real[PATH_MAX];
    if (!cgroup_path(machine, name, path, error))
        return false;
    if (!realpath(*path, real))
        return fail(error, "cannot open the cgroup %s: %m", *path);
    *path = arena_strdup(machine->arena, real);
    return true;
}

// In order.
static string_vec list_names(struct machine *machine, const char *mount)
{
    struct arena *arena = machine->arena;
    char *const roots[] = {arena_strdup(arena, machine_path(machine, "%s", mount)), NULL};
    string_vec names = {0};
    FTS *walk = fts_open(roots, FTS_PHYSICAL | FTS_NOCHDIR | FTS_NOSTAT, NULL);
    for (const FTSENT *entry; walk && (entry = fts_read(walk));)
        if (entry->fts_info == FTS_D)
            vec_push(arena, &names,
                     entry->fts_level ? arena_strdup(arena, entry->fts_path + strlen(roots[0]) + 1) : "/");
    if (walk)
        fts_close(walk);
    vec_sort(&names, text_compare);
    return names;
}

static bool refuse_unknown(struct machine *machine, const char *name, const string_vec *names,
                           struct error *error)
{
    const char *path = NULL, *unit = arena_printf(machine->arena, "%s.", name);
    struct nearest nearest = {.typed = name};
    vec_each (each, names) {
        if (text_starts_with(text_basename(*each), unit)) // "nginx" for "nginx.service"
            nearest = (struct nearest){.typed = name, .best = text_basename(*each)};
        nearest_offer(&nearest, strchr(name, '/') ? *each : text_basename(*each));
    }
    if (cgroup_path(machine, name, &path, error))
        return true;
    return nearest.best ? remedy(error, "did you mean '%s'?", nearest.best) : false;
}

bool cgroup_resolve(struct machine *machine, const char **name, struct error *error)
{
    enum { CANDIDATES_SHOWN = 6 };
    const char *mount = NULL;
    if (!find_mount(machine, &mount, error))
        return false;
    if (file_is_folder(folder_of(machine, mount, *name)))
        return true;
    size_t length = strlen(*name);
    while (length && (*name)[length - 1] == '/')
        length--;
    const char *ending = arena_printf(machine->arena, "/%.*s", (int)length, *name);
    const string_vec names = list_names(machine, mount);
    string_vec found = {0};
    vec_each (each, &names)
        if (text_ends_with(*each, ending))
            vec_push(machine->arena, &found, *each);
    if (!found.count)
        return refuse_unknown(machine, *name, &names, error);
    if (found.count > 1) {
        error_set(error, "%zu cgroups end in '%.200s'", found.count, *name);
        return remedy(error, "name one of them:\n%s",
                      text_join(machine->arena, &found, "\n", CANDIDATES_SHOWN));
    }
    *name = found.items[0];
    return true;
}

bool cgroup_is_pattern(struct machine *machine, const char *text)
{
    const char *path = NULL;
    struct error no_such;
    return strpbrk(text, "{}[]()|*+?^$") && !cgroup_path(machine, text, &path, &no_such);
}

bool cgroup_compile(const char *pattern, regex_t *regex, struct error *error)
{
    if (regcomp(regex, pattern, REG_EXTENDED | REG_NOSUB) != 0)
        return fail(error, "'%.200s' is neither a cgroup nor a valid regular expression", pattern);
    return true;
}

bool cgroup_expand(struct machine *machine, const char *pattern, string_vec *names, struct error *error)
{
    const char *mount = NULL;
    if (!cgroup_is_pattern(machine, pattern)) {
        vec_push(machine->arena, names, pattern);
        return cgroup_resolve(machine, vec_last(names), error);
    }
    regex_t regex;
    if (!find_mount(machine, &mount, error) || !cgroup_compile(pattern, &regex, error))
        return false;
    const string_vec all = list_names(machine, mount);
    vec_each (name, &all)
        if (regexec(&regex, *name, 0, NULL, 0) == 0)
            vec_push(machine->arena, names, *name);
    regfree(&regex);
    return true;
}

// The number on the first line of one of the cgroup's files, which must start with `key`; else infinity.
static double first_figure(int cgroup_fd, const char *file, const char *key)
{
    char text[64] = "";
    const int fd = openat(cgroup_fd, file, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return INFINITY;
    const bool is_read = read(fd, text, sizeof text - 1) > 0 && text_starts_with(text, key);
    close(fd);
    return is_read ? (double)strtoull(text + strlen(key), NULL, 10) : INFINITY;
}

// A running task's time reaches the account only at the next tick.
double cgroup_time_so_far(int fd)
{
    struct timespec tick = {0};
    if (first_figure(fd, "cgroup.events", "populated ") != 0)
        clock_getres(CLOCK_MONOTONIC_COARSE, &tick);
    return 1e3 * first_figure(fd, "cpu.stat", "usage_usec ") + (double)tick.tv_nsec;
}

static void add_processes(struct arena *arena, const char *folder, int_vec *pids)
{
    const char *listing = file_read(arena, arena_printf(arena, "%s/cgroup.procs", folder), SIZE_MAX, NULL);
    const string_vec lines = text_split(arena, listing ? listing : "", "\n");
    uint64_t pid = 0;
    vec_each (line, &lines)
        if (text_to_u64(*line, &pid) && pid)
            vec_push(arena, pids, (int)pid);
    string_vec names = {0};
    if (listing && file_list(arena, folder, &names))
        vec_each (name, &names)
            add_processes(arena, arena_printf(arena, "%s/%s", folder, *name), pids);
}

bool cgroup_add_processes(struct machine *machine, const char *name, int_vec *pids, struct error *error)
{
    const char *folder = NULL;
    if (!cgroup_resolve(machine, &name, error) || !cgroup_path(machine, name, &folder, error))
        return false;
    add_processes(machine->arena, folder, pids);
    return true;
}
