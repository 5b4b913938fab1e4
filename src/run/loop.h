// The one loop over runs. A round runs each benchmark once, in a random order, and is kept only whole, so
// that all have the same runs. Warm-up rounds come first and are not kept. The loop ends when its caller has
// enough, or at the first run that does not end cleanly.
#pragma once

#include "run/benchmark.h"

enum loop_step { LOOP_GO_ON, LOOP_ENOUGH, LOOP_FAILED };

struct loop {
    struct benchmark *benchmarks;
    size_t count;
    size_t warmups;
    bool keeps_unclean_run;   // if no run has been kept yet, so that there is something to show
    bool needs_whole_command; // a kept run whose descendants outlive it is not clean
    struct listener listener;

    // Called with the listener's context, after each round that was kept, with how long that one took.
    enum loop_step (*after_round)(void *context, size_t rounds, int64_t round_ns, struct error *error);
};

// The last run that the loop began.
struct loop_end {
    size_t benchmark;
    size_t round; // from 1, among the warm-ups or among the rest
    bool is_warmup;
    bool is_clean;
    bool run_failed; // the error is this run's, not after_round's
    struct outcome outcome;
};

// False if xstat itself failed; `end` is set in any case.
bool loop_run(const struct loop *loop, struct loop_end *end, struct error *error);
