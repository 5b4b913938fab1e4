// The kernel lets a cgroup be removed while it is counted. Its counters then read 0 for ever, even if a new
// cgroup takes the name, as when a service restarts. This notices, and marks such readings as not counted.
#pragma once

#include "engine/setup.h"
#include "perf/readings.h"

struct watched_cgroup {
    const char *name, *path;
    ino_t inode;
    int64_t gone_ns; // when it was first missed, or 0
    bool is_replaced;
};

struct cgroup_watch {
    VEC(struct watched_cgroup) cgroups;
    struct map index; // by name
};

bool cgroup_watch_open(const struct setup *setup, struct cgroup_watch *watch, struct error *error);

// Call at each edge of a run or an interval.
void cgroup_watch_look(struct cgroup_watch *watch, int64_t now_ns, struct notes *notes);

// For the readings of a span that began at `since_ns`. A cgroup that ended within it was counted to its end.
void cgroup_watch_mark(const struct cgroup_watch *watch, const struct launch *launch, int64_t since_ns,
                       struct counter_readings *readings);
