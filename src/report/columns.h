// The columns that CSV, TSV and JSON share.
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
        {"scope", false, 0, row->scope},
        {"cgroup", false, 0, row->cgroup},
        {"kind", false, 0, row_kind_name(row->kind)},
        {"name", false, 0, row->name},
        {"context", false, 0, row->context},
        {"value", true, row->value, NULL},
        {"unit", false, 0, row->unit},
        {"noise_percent", true, row->noise_percent, NULL},
        {"running_percent", true, row->running_percent, NULL},
        {"status", false, 0, status_name(row->status)},
    }};
}
