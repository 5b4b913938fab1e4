// --sort and --top: which rows of a result are shown, and in which order. The result itself stays as it is.
//
// Where rows have scopes (CPUs, threads, processes, cgroups), the scopes are ranked by one figure, and each
// keeps its rows together. Otherwise events are ranked by their own values, each among those of its unit.
// What takes no part, such as the times and a profile, follows in its old order.
#pragma once

#include "judge/comparison.h"

#define NO_ORDER_IN_SUITES "a suite's table is ranked by verdict, so it does not go with --sort or --top"

// A zeroed ordering changes nothing.
struct ordering {
    const char *name;     // of an event or metric; NULL for the first event that has a value
    size_t top;           // how many scopes, or events of each unit, to keep; 0 for all
    bool prefers_metrics; // without a name, take the first metric
    bool fits_screen;     // `top` is what the screen has room for, and not the user's
};

static inline bool ordering_is_wanted(const struct ordering *ordering)
{
    return ordering->name || ordering->top;
}

// Largest first; equal ones keep their order, and those without a value come last. If any are left out, the
// copy's `omission` and a note say how many.
struct result order_result(struct arena *arena, const struct result *result, const struct ordering *ordering);

// A row of the figure that the result is ranked by, or NULL; and whether another row is of that figure.
const struct row *order_key(const struct result *result, const struct ordering *ordering);
bool order_is_key(const struct row *key, const struct row *row);

// Its figures in the order of the last side's rows. The findings and the verdict stay whole.
struct comparison order_comparison(struct arena *arena, const struct comparison *comparison,
                                   const struct ordering *ordering);

// The first row of the figure, or NULL. A name means what it would in a limit.
const struct row *order_find_named(const row_vec *rows, const char *name);

// Fails, with the nearest name, if none of the rows is the figure to sort by. Only their keys matter.
bool order_check_name(const struct ordering *ordering, const row_vec *rows, struct error *error);
