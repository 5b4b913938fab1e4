// Where a change comes from: the functions whose own counts differ between two results.
#pragma once

#include "result/result.h"

enum function_fate { FUNCTION_CHANGED, FUNCTION_NEW, FUNCTION_GONE };

// Counts are means over the runs, and 0 where the function did not run. Calls are NAN where not known.
struct function_change {
    const char *name, *file;
    enum function_fate fate;
    double before, after;
    double calls_before, calls_after;
    const char *stripped_before, *stripped_after; // that side's file, if this lacks a name for that; or NULL
};

struct function_changes {
    const char *event;        // what the functions divide; NULL if a side has none
    enum dimension dimension; // of the counts
    bool is_exact;            // else they are estimated from samples
    bool is_noise_known;      // false after one run a side
    double total_before, total_after;
    VEC(struct function_change) functions; // those that differ by more than their noise, largest first
};

// No function is listed if the totals are equal, or if the results cannot be set against each other. Paired
// results were measured in turns. It takes time in proportion to the functions, and points into both results.
struct function_changes function_changes_between(struct arena *arena, const struct result *base,
                                                 const struct result *other, bool is_paired);

const char *function_fate_name(enum function_fate fate);
