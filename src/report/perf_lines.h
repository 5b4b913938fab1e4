// What perf's three layouts (text, -x and -j) share. perf writes lines, not rows: an event with its first
// metric beside it, then a line for each further metric. This finds those lines, and says how a metric reads
// on one.
#pragma once

#include "base/number.h"
#include "result/result.h"

struct perf_line {
    const struct row *event;  // NULL on a line that only carries a further metric
    const struct row *metric; // or NULL
    const struct row *row;    // either
};

// Walks a result's lines. Text shows a total of core types beside its parts; the others show only the parts.
struct perf_lines {
    const struct result *result;
    bool shows_totals;
    size_t next;
};

// False for functions, and for the times that follow the counts.
bool perf_is_in_table(const struct result *result, const struct row *row);
bool perf_lines_next(struct perf_lines *lines, struct perf_line *line);

struct metric_text {
    double value; // scaled to suit the label
    int decimals;
    const char *suffix; // "%", " " or ""
    const char *label;
};

struct metric_text perf_metric_text(struct arena *arena, const struct row *metric);

// The metric's name, with the context and scope that its line does not show otherwise.
const char *perf_metric_name(struct arena *arena, const struct row *metric);

// "<not counted>" and its like.
const char *perf_status_text(enum status status);
const char *
perf_unit_text(const struct row *event); // for -x and -j, which have no other place for "simulated"
double perf_running_percent(const struct row *row); // whole, as in -x and -j

bool perf_has_cgroups(const struct result *result);

// --metric-only: a column for each metric, a line for each unit.
struct metric_grid {
    string_vec headings;
    VEC(const struct row *) units; // the first row of each
    const struct row **cells;      // by unit, then column; NULL where empty
};

struct metric_grid perf_metric_grid(struct arena *arena, const struct result *result, bool shows_totals);

// As in perf, rates and CPUs utilized get no column unless they were asked for.
bool perf_metric_has_column(const struct row *metric);
