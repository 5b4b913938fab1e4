// Puts every counter in a group.
#include <linux/perf_event.h>

#include "base/text.h"
#include "sched/planner.h"

// The kernel's work for each member grows with the group.
enum { SOFTWARE_GROUP_MAX = 32 };

// A group holds one PMU's hardware. Its software members follow that PMU if there is one core PMU to follow.
static void add_typed_group(struct planner *planner, size_t first, size_t end)
{
    const struct pmu *home = NULL;
    bool spans_pmus = false;
    for (size_t i = first; i < end; i++) {
        if (is_hardware(counter_at(planner, i))) {
            spans_pmus |= home && home != counter_at(planner, i)->encoding.pmu;
            home = counter_at(planner, i)->encoding.pmu;
        }
    }
    const char *software_home = home && !spans_pmus && home->kind == PMU_CORE ? home->name : "";
    struct map groups = {0};
    for (size_t i = first; i < end; i++) {
        const struct counter *counter = counter_at(planner, i);
        const struct event *event = plan_event_of(planner->plan, counter);
        if (counter->source != SOURCE_KERNEL)
            continue;
        const char *key = arena_printf(planner->arena, "%s %s %s",
                                       is_hardware(counter) ? counter->encoding.pmu->name : software_home,
                                       event->cgroup ? event->cgroup : "", event_cpu_key(event));
        const size_t group = planner_group_for(
            planner, &groups, key,
            spans_pmus ? "typed as a group, and split because a group holds one PMU's events"
                       : "typed as a group");
        group_at(planner, group)->typed = true;
        group_at(planner, group)->name = event->group_name;
        planner_join(planner, group, i);
    }
}

static void add_typed_groups(struct planner *planner)
{
    const struct plan *plan = planner->plan;
    for (size_t first = 0, end = 0; first < plan->counters.count; first = end) {
        const size_t typed = plan_event_of(plan, counter_at(planner, first))->group;
        while (end < plan->counters.count && plan_event_of(plan, counter_at(planner, end))->group == typed)
            end++;
        if (typed != NO_INDEX)
            add_typed_group(planner, first, end);
    }
    vec_each (group, &plan->groups) {
        group->conflict = planner_conflict(planner, &group->counters);
        if (group->conflict)
            notes_add(planner->request->notes, "The events of %s cannot count together: %s. Type them apart.",
                      plan_group_name(planner->arena, plan, group), group->conflict);
    }
}

// The kernel may accept a weak group whole, and never run it.
static void split_weak_groups(struct planner *planner)
{
    for (size_t i = 0; planner->request->fits && i < planner->plan->groups.count; i++)
        if (counter_at(planner, group_at(planner, i)->counters.items[0])->may_leave)
            planner_split_if_weak(planner, i);
}

static bool can_share_a_read(const struct planner *planner, const struct counter *counter)
{
    const uint32_t type = counter->encoding.attr.type;
    return counter->source == SOURCE_KERNEL && (type == PERF_TYPE_SOFTWARE || type == PERF_TYPE_TRACEPOINT) &&
           !planner_must_stay_alone(planner, counter) &&
           !plan_event_of(planner->plan, counter)->per_package &&
           !plan_event_of(planner->plan, counter)->cpus.count;
}

static void group_the_rest(struct planner *planner)
{
    size_t pool = NO_INDEX;
    for (size_t i = 0; i < planner->plan->counters.count; i++) {
        if (counter_at(planner, i)->group != NO_INDEX)
            continue;
        if (!can_share_a_read(planner, counter_at(planner, i))) {
            planner_join(planner, planner_add_group(planner, "no other event must cover the same time"), i);
            continue;
        }
        if (pool == NO_INDEX || group_at(planner, pool)->counters.count == SOFTWARE_GROUP_MAX ||
            !text_equal(group_at(planner, pool)->cgroup, planner_cgroup_of(planner, i)))
            pool = planner_add_group(
                planner, "software events never wait for a counter, and one read serves them all");
        planner_join(planner, pool, i);
    }
}

static void drop_empty_groups(struct planner *planner)
{
    struct plan *plan = planner->plan;
    size_t kept = 0;
    vec_each (group, &plan->groups) {
        vec_each (member, &group->counters)
            counter_at(planner, *member)->group = kept;
        if (group->counters.count)
            plan->groups.items[kept++] = *group;
    }
    plan->groups.count = kept;
}

void grouping_apply(struct planner *planner)
{
    add_typed_groups(planner);
    split_weak_groups(planner);
    leaders_gather(planner);
    bundling_apply(planner);
    group_the_rest(planner);
    drop_empty_groups(planner);
    for (size_t i = 0; i < planner->plan->groups.count; i++)
        leaders_choose(planner, i);
}
