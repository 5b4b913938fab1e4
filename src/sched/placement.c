// Decides on which CPUs each group is opened.
#include <linux/perf_event.h>

#include "machine/topology.h"
#include "sched/planner.h"

static cpuset one_per_die(const struct planner *planner, const cpuset *cpus)
{
    struct map dies = {0};
    cpuset chosen = {0};
    vec_each (cpu, cpus) {
        const char *die = topology_id(planner->machine, *cpu, TOPOLOGY_DIE, CACHE_LAST_LEVEL);
        if (map_add_string(planner->arena, &dies, die))
            vec_push(planner->arena, &chosen, *cpu);
    }
    return chosen;
}

static cpuset uncore_cpus(const struct planner *planner, const struct pmu *pmu)
{
    const struct target *target = planner->plan->target;
    if (target->kind != TARGET_CPUS || target->cpus.count == topology_online(planner->machine)->count)
        return pmu->cpus;
    const cpuset chosen = topology_device_cpus(planner->machine, pmu, &target->cpus);
    if (chosen.count && chosen.count < pmu->cpus.count)
        notes_add(planner->request->notes,
                  "Uncore events and their metrics cover only the sockets or other units that serve the "
                  "chosen CPUs, not the whole machine.");
    return chosen;
}

// The CPUs of cpu=, or NULL. A group's members all have the same, but for one that xstat added.
static const cpuset *cpu_term_of(const struct planner *planner, const struct group *group)
{
    vec_each (counter, &group->counters) {
        const struct event *event = plan_event_of(planner->plan, counter_at(planner, *counter));
        if (event && event->cpus.count)
            return &event->cpus;
    }
    return NULL;
}

static void confine(const struct planner *planner, struct group *group)
{
    const cpuset *allowed = cpu_term_of(planner, group);
    if (!allowed)
        return;
    group->is_confined = group->follows_task;
    if (group->is_confined)
        group->cpus = group->pmu && group->pmu->cpus.count ? group->pmu->cpus : *allowed;
    group->cpus = cpuset_intersect(planner->arena, &group->cpus, allowed);
}

static void place_group(const struct planner *planner, struct group *group)
{
    const struct plan *plan = planner->plan;
    const struct counter *leader = &plan->counters.items[group->counters.items[0]];
    const struct event *event = plan_event_of(plan, leader);
    if (leader->source != SOURCE_KERNEL || (group->kind != PMU_UNCORE && plan->target->kind != TARGET_CPUS)) {
        group->follows_task = true;
        confine(planner, group);
        return;
    }
    if (group->kind == PMU_UNCORE)
        group->cpus = uncore_cpus(planner, group->pmu);
    else if (group->pmu && group->pmu->cpus.count)
        group->cpus = cpuset_intersect(planner->arena, &plan->target->cpus, &group->pmu->cpus);
    else
        group->cpus = plan->target->cpus;
    confine(planner, group);
    if (event && event->per_package && group->kind != PMU_UNCORE)
        group->cpus = one_per_die(planner, &group->cpus);
    if (!group->cpus.count && event && event->encodings.count == 1)
        notes_add(planner->request->notes, "Not counted: %s. Its %s none of the chosen CPUs.",
                  plan_group_name(planner->arena, plan, group),
                  event->cpus.count ? "cpu= names" : "PMU serves");
    if (group->kind == PMU_UNCORE && plan->target->kind != TARGET_CPUS && event)
        notes_add(planner->request->notes, "%s counts the whole machine, not one task.", event->name);
}

// Arm's driver goes on listing the CPUs that are offline.
static cpuset online_cpus(const struct planner *planner, const struct pmu *core_type)
{
    return cpuset_intersect(planner->arena, &core_type->cpus, topology_online(planner->machine));
}

static size_t add_timer(struct planner *planner, size_t pass, const struct pmu *core_type)
{
    const cpuset cpus = core_type ? online_cpus(planner, core_type) : (cpuset){0};
    const struct encoding dummy = {
        .kind = PMU_SOFTWARE,
        .attr = {.type = PERF_TYPE_SOFTWARE, .config = {PERF_COUNT_SW_DUMMY}, .exclude = EXCLUDE_KERNEL},
        .label = core_type ? arena_printf(planner->arena, "time on %s", core_type->name) : "time on any CPU",
    };
    const size_t counter =
        planner_add_counter(planner, (struct counter){.event = NO_INDEX, .encoding = dummy});
    const size_t index = planner_add_group(planner, "tells how long each hardware event could have counted");
    planner_join(planner, index, counter);
    struct group *group = &planner->plan->groups.items[index];
    // With no CPU to count on, it has no places, and its type gets no time.
    group->follows_task = !core_type || cpus.count;
    group->pass = pass;
    group->cpus = cpus;
    return counter;
}

static void add_residency(struct planner *planner)
{
    struct plan *plan = planner->plan;
    const struct pmu *largest = NULL;
    vec_each (type, &plan->core_types)
        if (!largest || (*type)->cpus.count > largest->cpus.count)
            largest = *type;
    plan->residency = arena_array(planner->arena, struct residency, plan->pass_count);
    for (size_t pass = 0; pass < plan->pass_count; pass++) {
        plan->residency[pass].total = add_timer(planner, pass, NULL);
        vec_each (type, &plan->core_types)
            vec_push(planner->arena, &plan->residency[pass].by_type,
                     *type == largest ? NO_INDEX : add_timer(planner, pass, *type));
    }
}

static void add_cpu_timers(struct planner *planner)
{
    for (size_t i = 0, count = planner->plan->groups.count; i < count; i++) {
        const struct group group = *group_at(planner, i);
        if (!group.is_confined || group.kind == PMU_SOFTWARE)
            continue;
        const struct pmu place = {
            .name = arena_printf(planner->arena, "CPUs %s", cpuset_format(planner->arena, &group.cpus)),
            .cpus = group.cpus};
        const size_t timer = add_timer(planner, group.pass, &place);
        group_at(planner, i)->cpu_timer = timer;
    }
}

void placement_assign(struct planner *planner)
{
    bool any_pinned = false;
    vec_each (group, &planner->plan->groups) {
        place_group(planner, group);
        any_pinned |=
            group->pmu && planner->plan->counters.items[group->counters.items[0]].encoding.attr.pinned;
    }
    add_cpu_timers(planner);
    if ((planner->plan->core_types.count || any_pinned) && planner->plan->target->kind != TARGET_CPUS)
        add_residency(planner);
}
