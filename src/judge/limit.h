// A limit is one --max or --min: a bound on the figures of one name, either on their level or on their change
// from the baseline. This parses limits and finds the rows that each covers; judge/comparison.h judges them.
#pragma once

#include "base/quantity.h"
#include "result/result.h"

struct limit {
    const char *name;
    const char *bound_text;
    double bound; // in percent if relative, else in the figure's unit; but see limit_in_unit
    bool is_max, is_relative;
    bool is_default; // nobody typed it
    struct quantity typed;
};

typedef VEC(struct limit) limit_vec;

// Takes "NAME=LIMIT", split at the last "=".
bool limit_parse(struct arena *arena, const char *text, bool is_max, struct limit *limit,
                 struct error *error);

// A level that was typed with a unit has no bound until it is converted to that of a figure.
bool limit_in_unit(const struct limit *limit, const char *unit, struct limit *converted, struct error *error);

// A limit covers every row of its name, in any case or spelling; "ipc:u" covers only that context's.
bool limit_covers(const struct limit *limit, const struct row *row);

// Why a row that the limit covers is less than the limit names, or NULL.
const char *limit_asks_more(struct arena *arena, const struct limit *limit, const struct row *row);

// Those that need no baseline.
limit_vec limit_levels(struct arena *arena, const limit_vec *limits);

// +2% on each event that -e named; for the default set, on instructions, else on task-clock.
limit_vec limit_defaults(struct arena *arena, const struct result *baseline);
