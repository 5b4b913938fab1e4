#include "sched/plan.h"

#include "base/text.h"

const struct event *plan_event_of(const struct plan *plan, const struct counter *counter)
{
    return counter->event == NO_INDEX ? NULL : &plan->events->items[counter->event];
}

const char *plan_counter_name(const struct plan *plan, const struct counter *counter)
{
    const struct event *event = plan_event_of(plan, counter);
    return event && event->encodings.count == 1 ? event->name : counter->encoding.label;
}

const char *plan_group_name(struct arena *arena, const struct plan *plan, const struct group *group)
{
    string_vec names = {0};
    vec_each (index, &group->counters)
        vec_push(arena, &names, plan_counter_name(plan, &plan->counters.items[*index]));
    if (group->name)
        return arena_printf(arena, "the group %s", group->name);
    return names.count == 1 ? names.items[0]
                            : arena_printf(arena, "the group {%s}", text_join(arena, &names, ",", 3));
}

bool group_is_in_cgroup(const struct group *group)
{
    return group->cgroup && group->kind != PMU_UNCORE;
}

bool group_is_of_cgroup(const struct group *group, const char *cgroup)
{
    return group_is_in_cgroup(group) && text_equal(group->cgroup, cgroup);
}
