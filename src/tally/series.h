// Repeated runs: every row's value in each, and their mean.
#pragma once

#include "tally/profile.h"
#include "tally/rows.h"

// A zeroed series, given an arena, is empty and ready.
struct series {
    struct arena *arena;
    size_t runs;
    struct tally mean;
    VEC(double_vec) samples; // by row
    const struct profile *profile;
};

// Keeps nothing of its arguments. `profile` may be NULL.
void series_add(struct series *series, const struct tally *run, const struct profile *profile);

// An event's value is its mean; a metric is computed from those means.
// Everything but the rows, the number of runs and the profile is taken from `header`.
struct result series_result(struct arena *arena, const struct series *series, const struct result *header);
