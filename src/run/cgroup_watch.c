#include "run/cgroup_watch.h"

#include <sys/stat.h>

#include "machine/cgroup.h"

static bool is_in_cgroup(const struct group *group)
{
    return group->cgroup && group->kind != PMU_UNCORE;
}

bool cgroup_watch_open(const struct setup *setup, struct cgroup_watch *watch, struct error *error)
{
    struct arena *arena = setup->machine->arena;
    vec_each (group, &setup->plan->groups) {
        const size_t count = watch->cgroups.count;
        if (!is_in_cgroup(group) || map_intern_string(arena, &watch->index, group->cgroup, count) != count)
            continue;
        const char *path = NULL;
        struct stat status;
        if (!cgroup_path(setup->machine, group->cgroup, &path, error))
            return false;
        if (stat(path, &status) < 0)
            return fail(error, "cannot open the cgroup %s: %m", path);
        vec_push(arena, &watch->cgroups, {.name = group->cgroup, .path = path, .inode = status.st_ino});
    }
    return true;
}

void cgroup_watch_look(struct cgroup_watch *watch, int64_t now_ns, struct notes *notes)
{
    vec_each (cgroup, &watch->cgroups) {
        struct stat status;
        const bool exists = stat(cgroup->path, &status) == 0;
        if (exists && status.st_ino == cgroup->inode)
            continue;
        cgroup->is_replaced |= exists;
        if (cgroup->gone_ns)
            continue;
        cgroup->gone_ns = now_ns;
        notes_add(notes,
                  "The cgroup %s was removed. From then on it is not counted, nor is a new one of that name.",
                  cgroup->name);
    }
}

void cgroup_watch_mark(const struct cgroup_watch *watch, const struct launch *launch, int64_t since_ns,
                       struct counter_readings *readings)
{
    const struct plan *plan = launch->setup->plan;
    for (size_t i = 0; watch->cgroups.count && i < plan->counters.count; i++) {
        const struct group *group = &plan->groups.items[plan->counters.items[i].group];
        if (!is_in_cgroup(group) || group->pass != launch->pass)
            continue;
        const struct watched_cgroup *cgroup =
            &watch->cgroups.items[map_find_string(&watch->index, group->cgroup)];
        if (cgroup->is_replaced || (cgroup->gone_ns && cgroup->gone_ns <= since_ns))
            readings[i].status = status_worse(readings[i].status, STATUS_NOT_COUNTED);
    }
}
