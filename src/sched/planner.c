#include "sched/planner.h"

#include <linux/perf_event.h>

#include "arch/vendor.h"

size_t planner_add_counter(struct planner *planner, struct counter counter)
{
    counter.group = NO_INDEX;
    vec_push(planner->arena, &planner->plan->counters, counter);
    return planner->plan->counters.count - 1;
}

size_t planner_add_group(struct planner *planner, const char *reason)
{
    vec_push(planner->arena, &planner->plan->groups, {.kind = PMU_SOFTWARE, .reason = reason});
    return planner->plan->groups.count - 1;
}

size_t planner_group_for(struct planner *planner, struct map *groups, const char *key, const char *reason)
{
    const size_t group = map_intern_string(planner->arena, groups, key, planner->plan->groups.count);
    return group == planner->plan->groups.count ? planner_add_group(planner, reason) : group;
}

bool planner_must_stay_alone(const struct planner *planner, const struct counter *counter)
{
    const struct modifiers *modifiers = &plan_event_of(planner->plan, counter)->modifiers;
    return modifiers->pinned || modifiers->exclusive || modifiers->ungrouped;
}

const char *planner_cgroup_of(const struct planner *planner, size_t counter)
{
    const struct event *event = plan_event_of(planner->plan, &planner->plan->counters.items[counter]);
    return event ? event->cgroup : NULL;
}

void planner_join(struct planner *planner, size_t group, size_t counter)
{
    struct group *joined = &planner->plan->groups.items[group];
    struct counter *member = &planner->plan->counters.items[counter];
    if (!joined->counters.count)
        joined->cgroup = planner_cgroup_of(planner, counter);
    if (member->encoding.kind != PMU_SOFTWARE) {
        joined->pmu = member->encoding.pmu;
        joined->kind = member->encoding.kind;
    }
    member->group = group;
    vec_push(planner->arena, &joined->counters, counter);
}

const char *planner_conflict(const struct planner *planner, const index_vec *counters)
{
    const struct counter *all = planner->plan->counters.items;
    vec_each (a, counters) {
        const struct encoding *first = &all[*a].encoding;
        const struct vendor *vendor =
            vendor_of(planner->machine, first->attr.type == PERF_TYPE_HARDWARE ? NULL : first->pmu);
        for (const size_t *b = counters->items; vendor->conflict && b < a; b++) {
            const char *reason = vendor->conflict(&first->attr, &all[*b].encoding.attr);
            if (reason)
                return reason;
        }
    }
    return NULL;
}

static bool pmu_has_room(const struct planner *planner, struct pmu *pmu, const struct attr *attrs,
                         size_t count)
{
    if (planner->request->fits)
        return planner->request->fits(pmu, attrs, count);
    return count <= vendor_of(planner->machine, pmu)->counters;
}

bool planner_fits(const struct planner *planner, const index_vec *counters)
{
    struct arena scratch = {0};
    VEC(struct attr) attrs = {0};
    struct pmu *pmu = NULL;
    vec_each (index, counters) {
        const struct encoding *encoding = &planner->plan->counters.items[*index].encoding;
        if (encoding->kind == PMU_SOFTWARE)
            continue;
        pmu = encoding->pmu;
        vec_push(&scratch, &attrs, encoding->has_native ? encoding_native_attr(encoding) : encoding->attr);
    }
    bool fits = true;
    if (pmu)
        fits = !planner_conflict(planner, counters) && pmu_has_room(planner, pmu, attrs.items, attrs.count);
    arena_free(&scratch);
    return fits;
}

void planner_split_if_weak(struct planner *planner, size_t index)
{
    struct group *group = &planner->plan->groups.items[index];
    const index_vec all = group->counters;
    if (all.count < 2 || planner_fits(planner, &all))
        return;
    index_vec head = {.items = all.items, .count = 2};
    while (head.count < all.count && planner_fits(planner, &head))
        head.count++;
    if (!planner->plan->counters.items[all.items[head.count - 1]].may_leave)
        return;
    group->counters.count = head.count - 1;
    const size_t rest = planner_add_group(planner, "split from a weak group that was too large");
    for (size_t i = head.count - 1; i < all.count; i++)
        planner_join(planner, rest, all.items[i]);
}
