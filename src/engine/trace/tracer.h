// Follows the command's threads and children with ptrace, to put breakpoints where its symbols are loaded.
#pragma once

#include "perf/counters.h"

// Takes hold of a child that has not yet exec'd. `within` is --within's event, or NO_INDEX. NULL on failure.
struct tracer *tracer_start(struct arena *arena, const struct counters_request *request, size_t within,
                            pid_t pid, struct error *error);

// A wait_handler.
bool tracer_handle(void *context, pid_t tid, int status);

// After the command's exit: lets go of the survivors and stores what was counted.
bool tracer_take(struct tracer *tracer, struct counter_readings *readings, struct error *error);

// Lets go of everything. Takes NULL.
void tracer_stop(struct tracer *tracer);
