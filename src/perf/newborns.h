// Counts a traced command by giving each task counters of its own before it first runs. The originals stay on
// xstat, where they count nothing; the totals are the tasks' sums. This needs nothing of the kernel at an
// exit, and is exact in every interval.
#pragma once

#include "perf/breakdown.h"
#include "perf/census.h"
#include "perf/counters.h"

// The census is one of xstat and its descendants. `tasks_kept` is as in struct roster.
struct newborns *newborns_open(const struct counters *originals, struct census *census,
                               enum task_division division, size_t tasks_kept);
void newborns_close(struct newborns *newborns);

// For the command, before its exec.
void newborns_adopt(struct newborns *newborns, pid_t command);

// For each stop of a traced task. A new one stops before it has run.
void newborns_handle_stop(struct newborns *newborns, pid_t id);

// Reads the census, and closes the counters of the tasks that have exited.
void newborns_update(struct newborns *newborns);

// An edge, as for counters_collect.
void newborns_collect(struct newborns *newborns, bool keep);

// Puts the totals into the readings that counters_take has just given. NULL for a whole run of which tasks
// were forgotten.
const struct breakdown *newborns_take(struct newborns *newborns, struct arena *arena, bool whole_run,
                                      struct counter_readings *readings);
