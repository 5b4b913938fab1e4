// Turns a tally into rows: each event, followed by its metrics, in perf's order. Here each row gets its key,
// its traits and what perf's layouts need, so that nothing later has to look at the plan.
#pragma once

#include "result/result.h"
#include "tally/tally.h"

// Rows that are not to be shown are included, so that a figure has a sample in every run.
row_vec rows_make(struct arena *arena, const struct tally *tally, bool is_interval);

// Those of a whole run, with a recipe for each metric.
row_vec rows_make_mergeable(struct arena *arena, const struct tally *tally);

// Sets what the result's rows are divided by, and any sums by program.
void rows_describe_division(struct arena *arena, const struct tally *tally, bool is_interval,
                            struct result *result);

// One interval, which ended `seconds` after the start. Everything but the rows is taken from `header`.
struct result rows_interval_result(struct arena *arena, const struct tally *tally,
                                   const struct result *header, double seconds);

// Drops the rows that are not to be shown.
void rows_prune(row_vec *rows, bool hide_zeros);
