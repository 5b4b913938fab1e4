// Groups each metric's events, so that they cover the same time.
#include "sched/planner.h"

// A group this small is formed without asking the kernel, which keeps trials out of a plain count's start.
enum { ALWAYS_FITS = 2 };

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
    if (counters->count <= ALWAYS_FITS && !planner->request->no_multiplex)
        return !planner_conflict(planner, counters);
    return planner_fits(planner, counters);
}

// Lists in `all` the members and the rest of their groups, and picks as `home` the group to merge them into,
// if any has one. False if that would mix two typed groups.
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
    if (!unite(bundler, members, &all, &home))
        return;
    if (home != NO_INDEX && all.count == group_at(planner, home)->counters.count) // already together
        return;
    if (can_group(planner, &all))
        merge_into(planner, home == NO_INDEX ? planner_add_group(planner, reason) : home, &all);
    else if (home != NO_INDEX && can_group(planner, members))
        group_afresh(bundler, members, reason);
    else if (metric->requested)
        notes_add(planner->request->notes, "The events of %s do not fit in one group, so they take turns.",
                  metric->name);
}

static void bundle_metric(struct bundler *bundler, size_t index)
{
    struct planner *planner = bundler->planner;
    const struct metric *metric = &planner->plan->metrics->items[index];
    index_vec *operands = planner->plan->operand_counters[index];
    struct map pmus = {0};
    VEC(index_vec) by_pmu = {0};
    // A threshold names all that is above its node in the tree, which would leave few groups that fit.
    for (size_t i = 0; i < metric->program->value_operands; i++) {
        vec_each (member, &operands[i]) {
            const struct counter *counter = counter_at(planner, *member);
            if (!is_hardware(counter) || planner_must_stay_alone(planner, counter))
                continue;
            const char *key = arena_printf(planner->arena, "%s %s", counter->encoding.pmu->name,
                                           event_cpu_key(plan_event_of(planner->plan, counter)));
            const size_t slot = map_intern_string(planner->arena, &pmus, key, by_pmu.count);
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

void bundling_apply(struct planner *planner)
{
    const struct plan *plan = planner->plan;
    struct bundler bundler = {planner, arena_array(planner->arena, size_t, plan->counters.count)};
    for (size_t i = 0; i < plan->counters.count; i++)
        bundler.latest[i] = i;
    for (size_t i = 0; i < plan->metrics->count; i++)
        if (!plan->metrics->items[i].ungrouped)
            bundle_metric(&bundler, i);
}
