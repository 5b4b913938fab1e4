// Follows the command's threads and children with ptrace, to put breakpoints where its symbols are loaded. A
// failure is kept until the end: the tracer lets the command go, and the command runs on untraced.
#pragma once

#include "perf/counters.h"

// Takes hold of a child that has not yet exec'd. `within` is --within's event, or NO_INDEX. NULL on failure.
struct tracer *tracer_start(struct arena *arena, const struct counters_request *request, size_t within,
                            pid_t pid, struct error *error);

// Takes each change of state that wait gives. False if the task is not one that it traces.
bool tracer_handle(struct tracer *tracer, pid_t tid, int status);

// After the command's exit: lets go of the survivors and stores what was counted.
bool tracer_take(struct tracer *tracer, struct counter_readings *readings, struct error *error);

// Lets go of everything. Takes NULL.
void tracer_stop(struct tracer *tracer);
