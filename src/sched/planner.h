// What the steps of planning share.
#pragma once

#include "sched/plan.h"

struct planner {
    const struct plan_request *request;
    struct arena *arena;
    struct machine *machine;
    struct plan *plan;
};

size_t planner_add_counter(struct planner *planner, struct counter counter);
size_t planner_add_group(struct planner *planner, const char *reason);
void planner_join(struct planner *planner, size_t group, size_t counter);
const char *planner_cgroup_of(const struct planner *planner, size_t counter);

// Why the counters can never share a group, or NULL.
const char *planner_conflict(const struct planner *planner, const index_vec *counters);

// Whether counters of one PMU can all count at once.
bool planner_fits(const struct planner *planner, const index_vec *counters);

// The steps, in order.
void grouping_apply(struct planner *planner);
void passes_assign(struct planner *planner);
void placement_assign(struct planner *planner);
