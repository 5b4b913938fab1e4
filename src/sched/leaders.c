// Decides which event leads each group.
#include <string.h>

#include "arch/vendor.h"
#include "sched/planner.h"

static bool needs_leader(const struct planner *planner, const struct counter *counter, struct attr *leader)
{
    const struct encoding *encoding = &counter->encoding;
    const bool is_raw = is_hardware(counter) && encoding->attr.type == encoding->pmu->type;
    const struct vendor *vendor = vendor_of(planner->machine, is_raw ? encoding->pmu : NULL);
    return vendor->needs_leader &&
           vendor->needs_leader(planner->machine, encoding->pmu, &encoding->attr, leader);
}

static bool same_event(const struct attr *a, const struct attr *b)
{
    return a->type == b->type && a->config[0] == b->config[0] && a->exclude == b->exclude;
}

static size_t position_of(const struct planner *planner, const struct group *group, const struct attr *attr)
{
    for (size_t position = 0; position < group->counters.count; position++)
        if (same_event(&counter_at(planner, group->counters.items[position])->encoding.attr, attr))
            return position;
    return NO_INDEX;
}

static const char *leader_key(const struct planner *planner, const struct attr *leader, size_t counter)
{
    const char *cgroup = planner_cgroup_of(planner, counter);
    return arena_printf(planner->arena, "%x %jx %x %s %s", leader->type, (uintmax_t)leader->config[0],
                        leader->exclude, cgroup ? cgroup : "",
                        event_cpu_key(plan_event_of(planner->plan, counter_at(planner, counter))));
}

// Copies of one event cannot share a leader, so each goes to the first group that has none.
static void join_followers(struct planner *planner, struct map *groups, const struct attr *leader,
                           size_t counter)
{
    const struct attr *attr = &counter_at(planner, counter)->encoding.attr;
    for (const char *key = leader_key(planner, leader, counter);;
         key = arena_printf(planner->arena, "%s+", key)) {
        const size_t group = planner_group_for(
            planner, groups, key, "top-down events are read through the slots counter, which must lead them");
        if (position_of(planner, group_at(planner, group), attr) == NO_INDEX) {
            planner_join(planner, group, counter);
            return;
        }
    }
}

// Loose events that need the same leader share it, and so does that event if it was typed.
void leaders_gather(struct planner *planner)
{
    struct map groups = {0};
    struct attr leader;
    for (size_t i = 0; i < planner->plan->counters.count; i++)
        if (counter_at(planner, i)->group == NO_INDEX &&
            needs_leader(planner, counter_at(planner, i), &leader))
            join_followers(planner, &groups, &leader, i);
    for (size_t i = 0; groups.count && i < planner->plan->counters.count; i++) {
        const struct attr *attr = &counter_at(planner, i)->encoding.attr;
        const size_t group = map_find_string(&groups, leader_key(planner, attr, i));
        if (group != NO_INDEX && counter_at(planner, i)->group == NO_INDEX &&
            position_of(planner, group_at(planner, group), attr) == NO_INDEX)
            planner_join(planner, group, i);
    }
}

// Only a leader may be pinned or exclusive, so those flags stay at the front.
static void move_to_front(struct planner *planner, struct group *group, size_t position)
{
    const size_t leader = group->counters.items[position];
    struct attr *old = &counter_at(planner, group->counters.items[0])->encoding.attr;
    const bool pinned = old->pinned, exclusive = old->exclusive;
    old->pinned = old->exclusive = false;
    counter_at(planner, leader)->encoding.attr.pinned |= pinned;
    counter_at(planner, leader)->encoding.attr.exclusive |= exclusive;
    memmove(group->counters.items + 1, group->counters.items, position * sizeof leader);
    group->counters.items[0] = leader;
}

static size_t find_or_add_leader(struct planner *planner, size_t index, const struct attr *leader)
{
    struct group *group = group_at(planner, index);
    const size_t position = position_of(planner, group, leader);
    if (position != NO_INDEX)
        return position;
    const struct encoding slots = {.pmu = group->pmu, .kind = PMU_CORE, .attr = *leader, .label = "slots"};
    planner_join(planner, index,
                 planner_add_counter(planner, (struct counter){.event = NO_INDEX, .encoding = slots}));
    return group->counters.count - 1;
}

// A hardware event leads, so that the kernel knows from the start where the group can run.
void leaders_choose(struct planner *planner, size_t index)
{
    struct group *group = group_at(planner, index);
    size_t leader = NO_INDEX;
    struct attr required;
    for (size_t position = 0; group->pmu && position < group->counters.count; position++) {
        const struct counter *counter = counter_at(planner, group->counters.items[position]);
        if (needs_leader(planner, counter, &required)) {
            leader = find_or_add_leader(planner, index, &required);
            break;
        }
        if (leader == NO_INDEX && is_hardware(counter))
            leader = position;
    }
    if (leader != NO_INDEX)
        move_to_front(planner, group, leader);
}
