// The eleven columns of xstat's own tables: CSV, TSV and Markdown. A stored row has the same keys, in the
// same order.
#pragma once

#include "result/result.h"

enum { COLUMNS = 11 };

struct cell {
    const char *column;
    bool is_number;
    double number;
    const char *text; // NULL where there is none
};

struct cells {
    struct cell at[COLUMNS];
};

static inline struct cells cells_of(const struct result *result, const struct row *row)
{
    return (struct cells){{
        {"time", true, result->time, NULL},
        {"scope", false, 0, row->key.scope},
        {"cgroup", false, 0, row->key.cgroup},
        {"kind", false, 0, row_kind_names[row->key.kind]},
        {"name", false, 0, row->key.name},
        {"context", false, 0, row->key.context},
        {"value", true, row->value, NULL},
        {"unit", false, 0, row->unit},
        {"noise_percent", true, row->noise_percent, NULL},
        {"running_percent", true, row->running_percent, NULL},
        {"status", false, 0, status_names[row->status]},
    }};
}

// The columns hold one value, so a function of an exact profile gets a line for its count before the line for
// its share. False for any other row.
static inline bool count_line_of(const struct result *result, const struct row *row, struct row *line)
{
    if (row->key.kind != ROW_FUNCTION || !result->profile || !result->profile->is_exact)
        return false;
    *line = *row;
    line->value = (double)row->hits;
    line->unit = result->profile->event;
    return true;
}
