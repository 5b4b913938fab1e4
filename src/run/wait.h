// The wait at the heart of a run: for the command, signals, deadlines and whatever must be drained meanwhile.
#pragma once

#include "engine/trace/tracer.h"
#include "engine/usage.h"
#include "run/benchmark.h"

struct run {
    struct session *session;
    struct arena *arena;
    struct outcome *outcome;
    struct workload *workload; // these four may be NULL
    struct tracer *tracer;
    struct sampler *sampler;
    struct simulation *simulation;
    struct accounting accounting;

    bool enabled;
    int64_t origin_ns; // when intervals start from
    uint64_t intervals;
    int64_t enable_at, interval_at, timeout_at, kill_at; // 0 for never
    int ending_signal;                                   // what xstat is ending the command with, or 0
};

// Starts the clocks, just before the command starts.
bool run_begin(struct run *run, struct error *error);

// Returns when the command or the target has ended, with the counters collected.
bool run_wait(struct run *run, struct error *error);

// For a hook: only forwards signals.
bool run_wait_uncounted(struct run *run, struct error *error);

// Ends the command and reaps it, after a failure.
void run_abort(struct run *run);

void run_take(struct run *run, struct arena *arena, bool whole_run, struct counter_readings *readings);
