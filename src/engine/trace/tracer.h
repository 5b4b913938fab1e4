// Follows the command's threads and children with ptrace, to put breakpoints where its symbols are loaded.
//
// No task ever waits for another: each stop is answered before the next is looked at. There is one way out,
// for a failure and for the end alike: all breakpoints are closed, and each task is detached at its next
// stop. A failure is kept until the command, which runs on untraced, has ended. For xstat's own death, see
// trap.h.
#pragma once

#include "engine/trace/loader.h"
#include "perf/counters.h"

// Takes hold of a child that has not yet exec'd. `within` is --within's event, or NO_INDEX. NULL on failure.
struct tracer *tracer_start(struct arena *arena, const struct counters_request *request,
                            struct offsets *offsets, size_t within, pid_t pid, struct error *error);

// As tracer_start, but it places no breakpoints, and tells the listener of each stop before the task goes on.
typedef void stop_listener(void *context, pid_t tid);
struct tracer *tracer_follow(struct arena *arena, pid_t pid, stop_listener *listener, void *context,
                             struct error *error);

// Whether xstat may trace its children. It forks one to find out.
bool tracer_is_allowed(void);

// Takes each change of state that wait gives. False for the end of a process that xstat has reaped as its
// parent, and not merely heard of as its tracer.
bool tracer_handle(struct tracer *tracer, pid_t tid, int status);

// Whether job control has stopped every task.
bool tracer_is_suspended(const struct tracer *tracer);

// When a wait that was started again is next due to time out, or 0; and what is to be done then.
int64_t tracer_wake_at(const struct tracer *tracer);
void tracer_wake(struct tracer *tracer);

// After the command's exit: lets go of the survivors and stores what was counted.
bool tracer_take(struct tracer *tracer, struct counter_readings *readings, struct error *error);

// Lets go of everything. Takes NULL.
void tracer_stop(struct tracer *tracer);
