// The value that each row had in each run. Rows are matched by their ids, so a row may be missing from any
// run. Memory grows with rows times runs, and with nothing else.
#pragma once

#include "base/map.h"
#include "result/row.h"

// A zeroed history is empty and ready.
struct sample_history {
    struct map slots;        // a row's id, to its slot; slots are numbered as rows first appear
    VEC(struct row_id) ids;  // by slot
    VEC(double_vec) samples; // by slot, then run
    double_vec if_missing;   // by run
    index_vec last_slots;    // by row of the last run
};

// Adds a run. A row that is not in `rows` has the value `if_missing` in it: 0 if that is known, else NAN.
// Returns the slot of each row, until the next run is added.
const size_t *samples_add_run(struct arena *arena, struct sample_history *history, const row_vec *rows,
                              double if_missing);

// Gives each row that the history knows its samples, which stay the history's.
void samples_attach(const struct sample_history *history, const row_vec *rows);

// The standard error of the mean, as a percentage of it; NAN with fewer than two samples, or a gap among
// them.
double samples_noise_percent(const double_vec *samples);
