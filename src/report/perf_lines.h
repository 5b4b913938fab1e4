// What perf's three layouts share: which rows make a line, and how a metric reads.
#pragma once

#include "report/number.h"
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

bool perf_lines_next(struct perf_lines *lines, struct perf_line *line);

struct metric_text {
    double value; // scaled to suit the label
    int decimals;
    const char *suffix; // "%", " " or ""
    const char *label;
};

struct metric_text perf_metric_text(struct arena *arena, const struct row *metric);

// "<not counted>" and its like.
const char *perf_status_text(enum status status);
double perf_running_percent(const struct row *row); // whole, as in -x and -j

// "cpu", "core", …; NULL when everything is summed.
const char *perf_unit_name(const struct aggregation *aggregation);
bool perf_has_cgroups(const struct result *result);

// --metric-only: a column for each metric, a line for each unit.
struct metric_grid {
    string_vec headings;
    VEC(const struct row *) units; // the first row of each
    const struct row **cells;      // by unit, then column; NULL where empty
};

struct metric_grid perf_metric_grid(struct arena *arena, const struct result *result, bool shows_totals);
