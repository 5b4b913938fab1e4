// Counts a piece of xstat's own work with one group of events, on one core PMU. The events are named and
// opened as those of -e are, so what an experiment finds holds for a user's counts.
#pragma once

#include "machine/pmu.h"

enum { EXPERIMENT_EVENTS_MAX = 32 };

enum experiment_end {
    EXPERIMENT_COUNTED,
    EXPERIMENT_REFUSED,
    EXPERIMENT_NEVER_RAN,   // the kernel took the group, but found no counters for it
    EXPERIMENT_INTERRUPTED, // it lost its counters for a part of every attempt
};

struct experiment {
    enum experiment_end end;
    int refusal; // minus the errno
    uint64_t counts[EXPERIMENT_EVENTS_MAX];
};

// The caller must be on a CPU of the PMU. Counts are never scaled, and are set only if the end is "counted".
struct experiment experiment_run(struct machine *machine, struct pmu *pmu, const char *const *events,
                                 size_t count, void (*work)(void));
