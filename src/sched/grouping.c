// Puts every counter in a group.
#include <linux/perf_event.h>
#include <string.h>

#include "arch/vendor.h"
#include "base/text.h"
#include "sched/planner.h"

// No PMU has fewer counters, so a group this small is formed without asking the kernel.
enum { ALWAYS_FITS = 4 };

// The kernel's work for each member grows with the group.
enum { SOFTWARE_GROUP_MAX = 32 };

static struct counter *counter_at(const struct planner *planner, size_t index)
{
    return &planner->plan->counters.items[index];
}

static struct group *group_at(const struct planner *planner, size_t index)
{
    return &planner->plan->groups.items[index];
}

// The group for a key, made when the key is first seen.
static size_t group_for(struct planner *planner, struct map *groups, const char *key, const char *reason)
{
    const size_t group = map_intern_string(planner->arena, groups, key, planner->plan->groups.count);
    return group == planner->plan->groups.count ? planner_add_group(planner, reason) : group;
}

static bool is_hardware(const struct counter *counter)
{
    return counter->encoding.kind != PMU_SOFTWARE && counter->encoding.pmu;
}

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
        const char *key = arena_printf(planner->arena, "%s %s",
                                       is_hardware(counter) ? counter->encoding.pmu->name : software_home,
                                       event->cgroup ? event->cgroup : "");
        const size_t group =
            group_for(planner, &groups, key,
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

static const char *leader_key(const struct planner *planner, const struct attr *leader, size_t counter)
{
    const char *cgroup = planner_cgroup_of(planner, counter);
    return arena_printf(planner->arena, "%x %jx %x %s", leader->type, (uintmax_t)leader->config[0],
                        leader->exclude, cgroup ? cgroup : "");
}

// Loose events that need the same leader share it, and so does that event if it was typed.
static void gather_under_leaders(struct planner *planner)
{
    struct map groups = {0};
    struct attr leader;
    for (size_t i = 0; i < planner->plan->counters.count; i++)
        if (counter_at(planner, i)->group == NO_INDEX &&
            needs_leader(planner, counter_at(planner, i), &leader))
            planner_join(
                planner,
                group_for(planner, &groups, leader_key(planner, &leader, i),
                          "top-down events are read through the slots counter, which must lead them"),
                i);
    for (size_t i = 0; groups.count && i < planner->plan->counters.count; i++) {
        const size_t group =
            map_find_string(&groups, leader_key(planner, &counter_at(planner, i)->encoding.attr, i));
        if (group != NO_INDEX && counter_at(planner, i)->group == NO_INDEX)
            planner_join(planner, group, i);
    }
}

// Groups each metric's events, so that they cover the same time.
struct bundler {
    struct planner *planner;
    size_t *latest; // for each event's own counter, its newest copy
};

static bool has(const index_vec *indexes, size_t wanted)
{
    vec_each (index, indexes)
        if (*index == wanted)
            return true;
    return false;
}

static bool can_group(const struct planner *planner, const index_vec *counters)
{
    return counters->count <= ALWAYS_FITS && !planner->request->no_multiplex
               ? !planner_conflict(planner, counters)
               : planner_fits(planner, counters);
}

// What the members' groups would hold together; false if that would mix two typed groups.
static bool unite(const struct bundler *bundler, const index_vec *members, index_vec *all, size_t *home)
{
    const struct planner *planner = bundler->planner;
    *home = NO_INDEX;
    vec_each (member, members) {
        const size_t copy = bundler->latest[*member], group = counter_at(planner, copy)->group;
        if (has(all, copy))
            continue;
        if (group == NO_INDEX) {
            vec_push(planner->arena, all, copy);
            continue;
        }
        if (*home != NO_INDEX && group_at(planner, *home)->typed && group_at(planner, group)->typed)
            return false;
        if (*home == NO_INDEX || group_at(planner, group)->typed)
            *home = group;
        vec_each (other, &group_at(planner, group)->counters)
            vec_push(planner->arena, all, *other);
    }
    return true;
}

static void merge_into(struct planner *planner, size_t home, const index_vec *counters)
{
    vec_each (index, counters) {
        const size_t old = counter_at(planner, *index)->group;
        if (old != home && old != NO_INDEX)
            group_at(planner, old)->counters.count = 0;
        if (old != home)
            planner_join(planner, home, *index);
    }
}

static void group_afresh(struct bundler *bundler, const index_vec *members, const char *reason)
{
    struct planner *planner = bundler->planner;
    const size_t group = planner_add_group(planner, reason);
    vec_each (member, members) {
        struct counter copy = *counter_at(planner, *member);
        copy.may_leave = true;
        bundler->latest[*member] = copy.group == NO_INDEX ? *member : planner_add_counter(planner, copy);
        planner_join(planner, group, bundler->latest[*member]);
    }
}

static void bundle(struct bundler *bundler, const struct metric *metric, const index_vec *members)
{
    struct planner *planner = bundler->planner;
    const char *reason =
        arena_printf(planner->arena, "the events of %s must cover the same time", metric->name);
    index_vec all = {0};
    size_t home = NO_INDEX;
    if (!unite(bundler, members, &all, &home) ||
        (home != NO_INDEX && all.count == group_at(planner, home)->counters.count))
        return;
    if (can_group(planner, &all))
        merge_into(planner, home == NO_INDEX ? planner_add_group(planner, reason) : home, &all);
    else if (home != NO_INDEX && can_group(planner, members))
        group_afresh(bundler, members, reason);
    else if (metric->requested)
        notes_add(planner->request->notes, "The events of %s do not fit in one group, so they take turns.",
                  metric->name);
}

static bool must_stay_alone(const struct planner *planner, const struct counter *counter)
{
    const struct modifiers *modifiers = &plan_event_of(planner->plan, counter)->modifiers;
    return modifiers->pinned || modifiers->exclusive || modifiers->ungrouped;
}

static void bundle_metric(struct bundler *bundler, size_t index)
{
    struct planner *planner = bundler->planner;
    const struct metric *metric = &planner->plan->metrics->items[index];
    index_vec *operands = planner->plan->operand_counters[index];
    struct map pmus = {0};
    VEC(index_vec) by_pmu = {0};
    for (size_t i = 0; i < metric->program->operands.count; i++) {
        vec_each (member, &operands[i]) {
            const struct counter *counter = counter_at(planner, *member);
            if (!is_hardware(counter) || must_stay_alone(planner, counter))
                continue;
            const size_t slot =
                map_intern_string(planner->arena, &pmus, counter->encoding.pmu->name, by_pmu.count);
            if (slot >= by_pmu.count)
                vec_push(planner->arena, &by_pmu, {0});
            if (!has(&by_pmu.items[slot], *member))
                vec_push(planner->arena, &by_pmu.items[slot], *member);
        }
    }
    vec_each (members, &by_pmu)
        if (members->count > 1)
            bundle(bundler, metric, members);
    for (size_t i = 0; i < metric->program->operands.count; i++)
        vec_each (member, &operands[i])
            *member = bundler->latest[*member];
}

static void bundle_metrics(struct planner *planner)
{
    const struct plan *plan = planner->plan;
    struct bundler bundler = {planner, arena_array(planner->arena, size_t, plan->counters.count)};
    for (size_t i = 0; i < plan->counters.count; i++)
        bundler.latest[i] = i;
    for (size_t i = 0; i < plan->metrics->count; i++)
        if (!plan->metrics->items[i].ungrouped)
            bundle_metric(&bundler, i);
}

static bool can_share_a_read(const struct planner *planner, const struct counter *counter)
{
    const uint32_t type = counter->encoding.attr.type;
    return counter->source == SOURCE_KERNEL && (type == PERF_TYPE_SOFTWARE || type == PERF_TYPE_TRACEPOINT) &&
           !must_stay_alone(planner, counter) && !plan_event_of(planner->plan, counter)->per_package;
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
    for (size_t position = 0; position < group->counters.count; position++)
        if (same_event(&counter_at(planner, group->counters.items[position])->encoding.attr, leader))
            return position;
    const struct encoding slots = {.pmu = group->pmu, .kind = PMU_CORE, .attr = *leader, .label = "slots"};
    planner_join(planner, index,
                 planner_add_counter(planner, (struct counter){.event = NO_INDEX, .encoding = slots}));
    return group->counters.count - 1;
}

// A hardware event leads, so that the kernel knows from the start where the group can run.
static void choose_leader(struct planner *planner, size_t index)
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
    gather_under_leaders(planner);
    bundle_metrics(planner);
    group_the_rest(planner);
    drop_empty_groups(planner);
    for (size_t i = 0; i < planner->plan->groups.count; i++)
        choose_leader(planner, i);
}
