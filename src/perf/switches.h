// Divides counters of whole CPUs among the tasks that ran there. Each group gets one more member, a *tap*,
// which samples the whole group at every context switch: what it gained in the *slice* since the switch
// before is the work of the task that is leaving. At an edge xstat visits each CPU, which ends the slice
// there.
#pragma once

#include "perf/breakdown.h"
#include "perf/counters.h"

// Call before the counters are started. `tasks_kept` is as in struct roster. NULL on failure.
struct switches *switches_open(struct counters *counters, enum task_division division, size_t tasks_kept,
                               struct error *error);
void switches_close(struct switches *switches);

// It is readable when an update is needed.
int switches_fd(const struct switches *switches);
void switches_update(struct switches *switches);

// An edge, as for counters_collect. The start of a run is one too, without `keep`.
void switches_collect(struct switches *switches, bool keep);

// NULL for a whole run of which tasks were forgotten.
const struct breakdown *switches_take(struct switches *switches, struct arena *arena, bool whole_run);
