// A tally as rows: each event, followed by its metrics, in perf's order.
#pragma once

#include "result/result.h"
#include "tally/tally.h"

// Every tally of one plan and set of units gives the same rows in the same places.
row_vec rows_make(struct arena *arena, const struct tally *tally, bool is_interval);

// One interval, which ended `seconds` after the start. Everything but the rows is taken from `header`.
struct result rows_interval_result(struct arena *arena, const struct tally *tally,
                                   const struct result *header, double seconds);

// Drops the rows that are not to be shown.
void rows_prune(row_vec *rows, bool hide_zeros);
