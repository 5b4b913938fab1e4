// The rows of cgroups that were made after the plan. Each is tallied alone, by a plan that has every event in
// one stand-in cgroup, and its rows then join the result under its own name.
#pragma once

#include "run/request.h"
#include "run/watched_cgroup.h"

struct newcomer_rows {
    const struct request *request;
    const struct units *units;
    const size_t *twins; // by counter of the newcomers' plan: its like in the request's plan, or NO_INDEX
    struct arena arena;
    row_vec rows;
};

struct newcomer_rows newcomer_rows_new(const struct request *request, const struct units *units);
void newcomer_rows_clear(struct newcomer_rows *rows);

// Takes the cgroup's span. What is no cgroup's, such as the wall time, comes from the request's `readings`.
void newcomer_rows_add(struct newcomer_rows *rows, struct watched_cgroup *cgroup, bool whole_run, bool was_on,
                       const struct counter_readings *readings);

// They stand before the times, and any rows of the stand-in go.
void newcomer_rows_join(const struct newcomer_rows *rows, struct arena *arena, struct result *result);
