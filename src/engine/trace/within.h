// --within: sums what each thread's counters count between a function's entry and its return. The thread
// stops at both, so the cost of a stop is measured first, and taken out of the sums at the end.
#pragma once

#include "engine/trace/registers.h"
#include "perf/counters.h"

struct within *within_new(struct arena *arena, const struct counters_request *request, const char *function);

// One traced thread. A zeroed one has no breakpoint.
struct within_thread {
    uint64_t entry; // where its breakpoint is
    bool inside, stepping;
    struct frame frame;
    struct counters *counters;
};

// These take a stopped thread.
bool within_arm(struct within_thread *thread, pid_t tid, uint64_t entry, struct error *error);

// Handles a stop at one of its breakpoints. Afterwards the thread is to be stepped if `thread->stepping`.
bool within_handle_stop(struct within *within, struct within_thread *thread, pid_t tid,
                        const struct registers *registers, struct error *error);

// For a thread that has exited, exec'd or is being let go.
void within_forget(struct within *within, struct within_thread *thread);

// Stores the sums, less the probes' own cost, and returns the number of calls. `complete` is false if any
// call never returned.
uint64_t within_take(struct within *within, struct counter_readings *readings, bool *complete);
