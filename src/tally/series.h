// A series is the runs of one command: every row's value in each run, and the mean of their tallies. Rows are
// kept by key, so one may appear or vanish between runs. A single run is a series too.
#pragma once

#include "tally/functions.h"
#include "tally/profile.h"
#include "tally/rows.h"
#include "tally/samples.h"

// A zeroed series, given an arena, is empty and ready.
struct series {
    struct arena *arena;
    size_t runs;
    struct tally mean;
    struct sample_history samples; // of events and metrics; empty until the second run
    struct profile_sum profile;
    struct function_sums functions;
};

// Copies what it keeps, except the tally's plan and units, which every run shares and which must outlast the
// series. `profile` may be NULL.
void series_add(struct series *series, const struct tally *run, const struct profile *profile);

// An event's value is its mean; a metric is computed from those means. Everything but the rows, their
// division, the number of runs, the profile and the functions is taken from `header`. The result points into
// the series.
struct result series_result(struct arena *arena, const struct series *series, const struct result *header);
