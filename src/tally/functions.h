// The profiles of a series' runs, as a function table. Symbols that have one name in symbols/pieces.h, in
// files of one name, are one function. Memory grows with the functions, not with the runs.
#pragma once

#include "base/map.h"
#include "engine/profile.h"
#include "result/functions.h"

struct function_sum {
    const char *name;
    size_t file;
    double in_run;                   // of the run that is being added
    double mean, squared_deviations; // of the runs before that
    double calls;                    // in all runs; NAN if any run did not know
};

// A zeroed sum is empty and ready.
struct function_sums {
    struct function_table facts; // without its files
    bool has_gap;                // some run had no functions, so there is no table
    double hits, weight;
    VEC(struct function_file) files; // without their functions
    VEC(struct function_sum) functions;
    struct map by_file, by_name, by_symbol; // the last saves demangling a name again
};

// Keeps nothing of `profile`, which is NULL for a run without one.
void function_sums_add_run(struct arena *arena, struct function_sums *sums, const struct profile *profile);

// NULL if there is none. It points into the sums.
const struct function_table *function_sums_table(struct arena *arena, const struct function_sums *sums);
