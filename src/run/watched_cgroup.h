// One name of a cgroup, through all of its lives. The engine counts a life that began before xstat; each
// later one gets counters of its own here. What a cgroup did before those were open is never passed off as
// counted.
#pragma once

#include "engine/setup.h"
#include "perf/counters.h"

// What is known of a cgroup in an interval, or in a whole run.
struct cgroup_span {
    bool existed;
    bool has_birth;                    // a life began within it
    bool was_reborn;                   // only perf events follow it into a new life
    double missed_ns;                  // its CPU time that no counter saw; infinite if that is not known
    struct counter_readings *readings; // by counter: the sums of its own counters; or NULL
};

struct watched_cgroup {
    struct arena arena;
    const char *name, *folder;
    const struct plan *plan;
    const char *name_in_plan;
    ino_t inode;               // 0 while there is none of that name
    bool is_uncounted;         // this life's counters could not be opened
    struct counters *counters; // or NULL
    struct cgroup_span recent, total;
};

struct watched_cgroup *watched_cgroup_new(const char *name, const char *folder, const struct plan *plan,
                                          const char *name_in_plan);
void watched_cgroup_free(struct watched_cgroup *cgroup);

// The inode that the folder has now, or 0.
ino_t watched_cgroup_look(const struct watched_cgroup *cgroup);

// A life's start and end. In these, `keep` says whether counting is on.
void watched_cgroup_start(struct watched_cgroup *cgroup, const struct setup *setup, size_t pass, bool keep);
void watched_cgroup_end(struct watched_cgroup *cgroup, bool keep);

// It had a life that came and went unseen.
void watched_cgroup_miss(struct watched_cgroup *cgroup, bool keep);

// Brings both spans up to now.
void watched_cgroup_collect(struct watched_cgroup *cgroup, bool keep);

// Adds a span to its counters' `readings` in this pass, and begins the next.
void watched_cgroup_take(struct watched_cgroup *cgroup, struct arena *arena, size_t pass, bool whole_run,
                         struct counter_readings *readings);

// Drops what both spans hold, as a pass begins.
void watched_cgroup_reset(struct watched_cgroup *cgroup);
