// When to stop repeating. Looking at the samples again and again would raise the chance of a false verdict,
// so the rule looks only at growing intervals, and shares its alpha among the looks; docs/statistics.md gives
// the method.
#pragma once

#include "judge/comparison.h"

// Judges the runs so far, with intervals that miss the truth with probability `alpha`.
typedef struct comparison judge_function(void *context, struct arena *arena, double alpha);

// What makes runs differ: with real counters, with a simulator, and with a deterministic one.
enum scatter { SCATTER_OF_MACHINE, SCATTER_OF_PROGRAM, SCATTER_NONE };

struct stopping {
    enum scatter scatter;
    bool is_paired;       // the sides run in turns; set it after stopping_new
    bool may_end_at_once; // with the second round, if that passes
    size_t fixed_rounds;  // from -r; 0 if the rule decides
    double budget_seconds;
    bool may_extend;      // the budget, once, for a limit that a noisy machine has left undecided
    size_t fewest_rounds; // before the budget can end it
    size_t next_look, looks;
    double slowest_round_seconds;
    double alpha; // what the final intervals must use
};

// `budget_seconds` is 0 for the usual one.
struct stopping stopping_new(size_t fixed_rounds, double budget_seconds, enum scatter scatter);

struct progress {
    size_t rounds;
    double seconds, last_round_seconds;
};

// Call after each round.
bool stopping_is_due(struct stopping *stopping, struct progress progress, judge_function *judge,
                     void *context);

// Whether the next round must wait for the wall clock's next second. Many runtimes are seeded from it, so a
// simulator's runs in one second are one sample, however well they agree.
bool stopping_needs_new_second(const struct stopping *stopping);

// How long it will have taken at most, by the pace so far.
double stopping_expected_seconds(const struct stopping *stopping, struct progress progress);
