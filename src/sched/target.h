// Whose activity is counted.
#pragma once

#include "base/cpuset.h"

enum target_kind {
    TARGET_COMMAND,
    TARGET_CPUS,
    TARGET_PROCESSES,
    TARGET_THREADS,
    TARGET_EVERY_THREAD, // -a --per-thread
};

struct target {
    enum target_kind kind;
    cpuset cpus; // for TARGET_CPUS
    int_vec ids; // for TARGET_PROCESSES and TARGET_THREADS
    bool no_inherit;
};

static inline bool target_is_attached(const struct target *target)
{
    return target->kind >= TARGET_PROCESSES;
}
