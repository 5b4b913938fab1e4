// Whose activity is counted: a command that xstat starts, whole CPUs (-a, -C), or running processes (-p) or
// threads (-t). A target is attached if its tasks were running before xstat.
#pragma once

#include "base/cpuset.h"

enum target_kind {
    TARGET_COMMAND,
    TARGET_CPUS,
    TARGET_PROCESSES,
    TARGET_THREADS,
    TARGET_EVERY_THREAD, // -a --per-thread, without privilege
};

struct target {
    enum target_kind kind;
    cpuset cpus; // for TARGET_CPUS
    int_vec ids; // for TARGET_PROCESSES and TARGET_THREADS
    bool no_inherit;
    bool with_descendants; // of the processes, those that run already too
};

// Its ids, with any descendants that it has now.
int_vec target_ids_now(struct arena *arena, const struct target *target);

static inline bool target_is_attached(const struct target *target)
{
    return target->kind == TARGET_PROCESSES || target->kind == TARGET_THREADS ||
           target->kind == TARGET_EVERY_THREAD;
}
