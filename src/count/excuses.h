// Why events were not counted as asked: gathered by cause, and said once with the smallest remedy.
#pragma once

#include "base/notes.h"
#include "machine/machine.h"

enum excuse {
    EXCUSE_NO_PMU,
    EXCUSE_NO_SUCH_EVENT,
    EXCUSE_REJECTED,
    EXCUSE_BUSY,
    EXCUSE_NO_PERF_EVENTS,
    EXCUSE_UNFILTERABLE,
    EXCUSE_DENIED,
    EXCUSE_USER_ONLY,
    EXCUSE_KINDS,
};

// The highest kernel.perf_event_paranoid that allows each.
enum paranoid_level { PARANOID_CPUS, PARANOID_KERNEL, PARANOID_USER };

struct excuses {
    struct arena *arena;
    string_vec names[EXCUSE_KINDS];
    struct map seen[EXCUSE_KINDS];
    bool needs[PARANOID_USER + 1];
};

void excuses_add(struct excuses *excuses, enum excuse excuse, const char *event_name);

// `simulate_hint` is the command line that would count without a PMU, or NULL.
void excuses_explain(const struct excuses *excuses, struct machine *machine, const char *simulate_hint,
                     struct notes *notes);

// Why this machine has no core PMU.
const char *excuses_missing_pmu(struct machine *machine);

// Why the kernel denies what needs that level, and how to allow it.
const char *excuses_permission(struct arena *arena, struct machine *machine, enum paranoid_level level);
