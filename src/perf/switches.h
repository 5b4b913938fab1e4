// Divides counters of whole CPUs among the tasks that ran there. Each group gets one more member, a *tap*,
// which samples the whole group at every context switch: what it gained in the *slice* since the switch
// before is the work of the task that is leaving. At an edge xstat visits each CPU, which ends the slice
// there.
#pragma once

#include "perf/breakdown.h"
#include "perf/counters.h"

// Call before the counters are started. With `forgets_exited`, nobody will look at the breakdown of the whole
// run. NULL on failure.
struct switches *switches_open(struct counters *counters, enum task_division division, bool forgets_exited,
                               struct error *error);
void switches_close(struct switches *switches);

// It is readable when an update is needed.
int switches_fd(const struct switches *switches);
void switches_update(struct switches *switches);

// An edge, as for counters_collect. The start of a run is one too, without `keep`.
void switches_collect(struct switches *switches, bool keep);

const struct breakdown *switches_take(struct switches *switches, struct arena *arena, bool whole_run);
