// The profiles of a series' runs, as rows: one for each function that any run listed, with its share of the
// event. A function that a run did not list has a share of 0 in it if that run's list was complete, and an
// unknown one otherwise.
#pragma once

#include "engine/profile.h"
#include "result/result.h"
#include "tally/samples.h"

// A zeroed sum is empty and ready.
struct profile_sum {
    struct profile_facts facts; // `event` is NULL until a profile has been added
    row_vec functions;          // by slot
    struct sample_history shares;
};

// Keeps nothing of `profile`, which is NULL for a run without one.
void profile_add_run(struct arena *arena, struct profile_sum *sum, const struct profile *profile);

// Appends the functions, heaviest first. Each one's value is the mean of its known shares.
void profile_add_rows(struct arena *arena, const struct profile_sum *sum, struct result *result);
