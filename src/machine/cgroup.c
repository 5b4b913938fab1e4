#include "machine/cgroup.h"

#include <fts.h>
#include <mntent.h>
#include <regex.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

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

static void add_matches(struct arena *arena, const char *root, const regex_t *regex, string_vec *names)
{
    char *const roots[] = {arena_strdup(arena, root), NULL};
    FTS *walk = fts_open(roots, FTS_PHYSICAL | FTS_NOCHDIR | FTS_NOSTAT, NULL);
    for (const FTSENT *entry; walk && (entry = fts_read(walk));) {
        const char *name = entry->fts_level ? entry->fts_path + strlen(root) + 1 : "/";
        if (entry->fts_info == FTS_D && regexec(regex, name, 0, NULL, 0) == 0)
            vec_push(arena, names, arena_strdup(arena, name));
    }
    if (walk)
        fts_close(walk);
}

bool cgroup_expand(struct machine *machine, const char *pattern, string_vec *names, struct error *error)
{
    const char *mount = NULL;
    if (!find_mount(machine, &mount, error))
        return false;
    if (!strpbrk(pattern, "{}[]()|*+?^$") || file_is_folder(folder_of(machine, mount, pattern))) {
        vec_push(machine->arena, names, pattern);
        return true;
    }
    regex_t regex;
    if (regcomp(&regex, pattern, REG_EXTENDED | REG_NOSUB) != 0)
        return fail(error, "'%.200s' is neither a cgroup nor a valid regular expression", pattern);
    string_vec found = {0};
    add_matches(machine->arena, machine_path(machine, "%s", mount), &regex, &found);
    regfree(&regex);
    vec_sort(&found, text_compare);
    vec_each (name, &found)
        vec_push(machine->arena, names, *name);
    if (!found.count)
        return fail(error, "no cgroup under %s matches '%.200s'", mount, pattern);
    return true;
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
    if (!cgroup_path(machine, name, &folder, error))
        return false;
    add_processes(machine->arena, folder, pids);
    return true;
}
