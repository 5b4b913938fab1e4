// Why events were not counted as asked. Their names are gathered by cause while they are opened, and each
// cause then gets one note, with the smallest remedy. Set `arena` first.
#pragma once

#include "base/notes.h"
#include "machine/machine.h"

enum open_failure {
    FAILURE_NO_PMU,
    FAILURE_NO_SUCH_EVENT,
    FAILURE_REJECTED,
    FAILURE_BUSY,
    FAILURE_NO_PERF_EVENTS,
    FAILURE_UNFILTERABLE,
    FAILURE_NO_COUNT,
    FAILURE_DENIED,
    FAILURE_USER_ONLY,
    FAILURE_KINDS,
};

// The highest kernel.perf_event_paranoid that allows each.
enum paranoid_level { PARANOID_CPUS = 0, PARANOID_KERNEL = 1, PARANOID_USER = 2 };

struct open_failures {
    struct arena *arena;
    string_vec names[FAILURE_KINDS];
    struct map seen[FAILURE_KINDS];
    bool needs[PARANOID_USER + 1];
    bool any_opened;
};

void failures_add(struct open_failures *failures, enum open_failure cause, const char *event_name);

// `simulate_hint` is the command line that would count without a PMU, or NULL.
void failures_explain(const struct open_failures *failures, struct machine *machine,
                      const char *simulate_hint, struct notes *notes);

// Why this machine has no core PMU.
const char *failures_missing_pmu(struct machine *machine);

// Why the kernel denies what needs that level, and how to allow it.
const char *failures_permission(struct arena *arena, struct machine *machine, enum paranoid_level level);
