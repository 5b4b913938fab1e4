// The wait at the heart of a pass: one poll for the command, signals, --control, input, deadlines and
// whatever an engine must drain meanwhile. It also decides where intervals and windows begin and end, and
// tells the engines.
#pragma once

#include "engine/set.h"
#include "process/control.h"
#include "process/suspension.h"
#include "run/cgroup_watch.h"
#include "run/input.h"
#include "run/outcome.h"
#include "run/request.h"

struct waiter {
    // Set by the caller.
    const struct request *request;
    const struct units *units;
    const struct listener *listener;
    struct engine_set *engines;   // empty for a hook
    struct control *control;      // NULL for a hook
    struct input *input;          // likewise
    struct cgroup_watch *cgroups; // likewise
    struct workload *workload;    // or NULL
    const struct launch *launch;
    struct outcome *outcome;
    int signal_fd;

    bool enabled;
    bool kept_in_interval, kept_in_pass; // counting was on at some time
    int64_t origin_ns;                   // when intervals start from
    int64_t taken_ns;                    // when the current interval began
    int64_t collected_ns;
    bool has_failed; // nothing more is measured, and the command is only waited for
    uint64_t intervals;
    int64_t enable_at, interval_at, timeout_at, kill_at, stragglers_until; // 0 for never
    struct suspension suspension;
    int64_t suspend_at; // at the latest, once job control wants xstat to stop; else 0
    bool is_out_of_time;
    bool is_called_off; // by the listener
    int ending_signal;  // what xstat is ending the command with, or 0
};

// Starts the clocks, just before the command starts.
bool wait_begin(struct waiter *waiter, struct error *error);

// Returns when the command or the target has ended, with the engines' counts collected. A command is left to
// finish even if measuring or reporting fails.
bool wait_for_pass(struct waiter *waiter, struct error *error);

// Only forwards signals.
bool wait_for_hook(struct waiter *waiter, struct error *error);

// Ends the command and reaps it, when it cannot be released, given its input or waited for.
void wait_abort(struct waiter *waiter);

// Stores what the engines kept in the whole pass, or in the last interval.
bool wait_take(struct waiter *waiter, struct arena *arena, bool whole_run, struct measurement *measurement,
               struct error *error);

// The tally of what wait_take gave.
struct tally wait_tally(struct arena *arena, const struct plan *plan, const struct units *units,
                        const struct measurement *measurement, bool whole_run);
