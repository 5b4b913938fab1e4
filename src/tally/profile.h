// The profiles of a series' runs, as rows: one for each of the functions with the largest mean share of the
// event. A function that is not in a run's profile has a share of 0 in it, unless that run gave no shares.
#pragma once

#include "base/map.h"
#include "engine/profile.h"
#include "result/result.h"

struct run_share {
    size_t run;
    double percent;
};

struct function_shares {
    struct function_cost sum; // over the runs
    double percent_sum;
    VEC(struct run_share) shares; // of the runs that it is in
};

// A zeroed sum is empty and ready.
struct profile_sum {
    struct profile_facts facts; // `event` is NULL until a profile has been added
    size_t top, profiles;
    double_vec absent_shares; // by run: 0, or NAN if it gave no shares
    VEC(struct function_shares) functions;
    struct map index;
};

// Keeps nothing of `profile`, which is NULL for a run without one.
void profile_add_run(struct arena *arena, struct profile_sum *sum, const struct profile *profile);

// Appends the functions, heaviest first. Samples are summed over the runs, and exact counts averaged.
void profile_add_rows(struct arena *arena, const struct profile_sum *sum, struct result *result);
