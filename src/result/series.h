// Repeated runs: every row's value in each, and their mean.
#pragma once

#include "result/rows.h"

// A zeroed series, given an arena, is empty and ready.
struct series {
    struct arena *arena;
    size_t runs;
    struct tally mean;
    VEC(double_vec) samples; // by row
};

void series_add(struct series *series, const struct tally *run);

// An event's value is its mean; a metric is computed from those means.
row_vec series_rows(struct arena *arena, const struct series *series);
