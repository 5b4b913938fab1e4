// Counters that one task has to itself: a copy of those that are being divided, which no child inherits.
#pragma once

#include "engine/divide/roster.h"
#include "perf/counters.h"

// The columns of the counters that can be divided.
column_vec own_columns(struct arena *arena, const struct counters *originals);

// Leaves `task->own` NULL on failure. Unless `is_running`, they start at the task's next exec.
void own_counters_open(const struct roster *roster, const struct counters *originals, struct task *task,
                       bool is_running);
void own_counters_close(struct task *task);

// Adds what they have counted since the last call to `cells`.
bool own_counters_read(const struct roster *roster, const struct task *task, struct reading *cells);
