// One figure over all the files: its total, or why it has none, and its spread.
#pragma once

#include "merge/hosts.h"

struct merged_figure {
    struct addend total;
    const char *obstacle; // why it has no total, as a clause; NULL if it has one, or no file has a value
    double running_percent, run_time, places;
    bool skips_repeats; // files that counted one host at the same time were taken once
    struct spread spread;
};

struct merged_figure totals_of(const struct merger *merger, const struct hosts *hosts,
                               const struct merge_figure *figure);
