// --within: reads each thread's counters at a function's entry and at its return, where traps stop it.
#pragma once

#include "engine/trace/image.h"
#include "engine/trace/stack.h"
#include "perf/counters.h"

// For a command that has not yet exec'd. NULL on failure.
struct within *within_new(struct arena *arena, const struct counters_request *request,
                          struct offsets *offsets, const char *function, pid_t command, struct error *error);
void within_close(struct within *within);

// The debug registers that it takes in each thread.
size_t within_traps_needed(const struct symbol_site *function);

// One traced thread. A zeroed one has no traps; `owner` and `stack` are the tracer's to set.
struct within_thread {
    struct trap_owner owner;
    struct stack stack;
    struct binding function;
    struct trap traps[BREAKPOINTS_MAX];
    bool inside, is_calibrating;
    struct frame frame;
    uint64_t entered_ns; // of its own CPU time
    struct counters *counters;
};

// Brings its traps in line with the binding; the thread may be running.
bool within_arm(const struct within *within, struct within_thread *thread, const struct binding *function,
                struct error *error);

// For every stop of the thread, whatever its cause.
bool within_handle_stop(struct within *within, struct within_thread *thread, struct error *error);

// For a thread that has exited, exec'd or is being let go.
void within_forget(struct within *within, struct within_thread *thread);

// Stores the sums, and returns the number of calls. `complete` is false if any call could not be followed to
// its return.
uint64_t within_take(struct within *within, struct counter_readings *readings, bool *complete);
