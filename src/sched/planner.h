// What the steps of planning share; private to this folder. plan_make.c runs the steps, which build on
// planner.c, which builds on the queries of plan.c. Counters and groups are named by index, because adding
// one moves the others.
#pragma once

#include "sched/plan.h"

struct planner {
    const struct plan_request *request;
    struct arena *arena;
    struct machine *machine;
    struct plan *plan;
};

static inline struct counter *counter_at(const struct planner *planner, size_t index)
{
    return &planner->plan->counters.items[index];
}

static inline struct group *group_at(const struct planner *planner, size_t index)
{
    return &planner->plan->groups.items[index];
}

static inline bool is_hardware(const struct counter *counter)
{
    return counter->encoding.kind != PMU_SOFTWARE && counter->encoding.pmu;
}

size_t planner_add_counter(struct planner *planner, struct counter counter);
size_t planner_add_group(struct planner *planner, const char *reason);

// The group for a key, made when the key is first seen.
size_t planner_group_for(struct planner *planner, struct map *groups, const char *key, const char *reason);
bool planner_must_stay_alone(const struct planner *planner, const struct counter *counter);
void planner_join(struct planner *planner, size_t group, size_t counter);
const char *planner_cgroup_of(const struct planner *planner, size_t counter);

// Why the counters can never share a group, or NULL.
const char *planner_conflict(const struct planner *planner, const index_vec *counters);

// Whether counters of one PMU can all count at once.
bool planner_fits(const struct planner *planner, const index_vec *counters);

// Breaks a weak group where it stops fitting. The rest becomes a new group, to be split in its turn.
void planner_split_if_weak(struct planner *planner, size_t index);

// The steps, in order.
void grouping_apply(struct planner *planner);
void passes_assign(struct planner *planner);
void placement_assign(struct planner *planner);

// The parts of grouping.
void leaders_gather(struct planner *planner);
void bundling_apply(struct planner *planner);
void leaders_choose(struct planner *planner, size_t index);
