#include "tally/units.h"

#include "base/text.h"

enum division aggregation_division(const struct aggregation *aggregation)
{
    static const enum division by_mode[] = {[AGGREGATE_ALL] = BY_NOTHING, [AGGREGATE_CPU] = BY_CPU};
    static const enum division by_level[] = {
        [TOPOLOGY_NODE] = BY_NODE,       [TOPOLOGY_SOCKET] = BY_SOCKET, [TOPOLOGY_DIE] = BY_DIE,
        [TOPOLOGY_CLUSTER] = BY_CLUSTER, [TOPOLOGY_CACHE] = BY_CACHE,   [TOPOLOGY_CORE] = BY_CORE,
    };
    assert(aggregation->level < LENGTH(by_level));
    if (aggregation->mode == AGGREGATE_TASK)
        return aggregation->tasks == TASKS_BY_PROCESS ? BY_PROCESS : BY_THREAD;
    return aggregation->mode == AGGREGATE_TOPOLOGY ? by_level[aggregation->level]
                                                   : by_mode[aggregation->mode];
}

// The target's CPUs, and those that devices are read from.
static cpuset counted_cpus(struct arena *arena, const struct plan *plan)
{
    bool used[CPUSET_MAX_CPUS] = {false};
    vec_each (cpu, &plan->target->cpus)
        used[*cpu] = true;
    vec_each (group, &plan->groups)
        vec_each (cpu, &group->cpus)
            used[*cpu] = true;
    cpuset cpus = {0};
    for (int cpu = 0; cpu < CPUSET_MAX_CPUS; cpu++)
        if (used[cpu])
            vec_push(arena, &cpus, cpu);
    return cpus;
}

static void add_unit(struct arena *arena, struct units *units, int number, const char *id)
{
    map_intern(arena, &units->index, &number, sizeof number, units->list.count);
    vec_push(arena, &units->list, {.id = id, .next_sibling = units->list.count});
}

static void add_cpus(struct machine *machine, const struct plan *plan, struct units *units)
{
    const cpuset cpus = counted_cpus(machine->arena, plan);
    bool needs_cores = false;
    vec_each (event, plan->events)
        needs_cores |= event->per_core;
    struct map cores = {0};
    vec_each (cpu, &cpus) {
        add_unit(machine->arena, units, *cpu, arena_printf(machine->arena, "CPU%d", *cpu));
        if (!needs_cores)
            continue;
        struct unit *added = vec_last(&units->list);
        added->core = topology_id(machine, *cpu, TOPOLOGY_CORE, CACHE_LAST_LEVEL);
        const size_t index = units->list.count - 1,
                     first = map_intern_string(machine->arena, &cores, added->core, index);
        // The ring runs downwards, so the core's first unit is the one whose next is not below it.
        added->next_sibling = units->list.items[first].next_sibling;
        units->list.items[first].next_sibling = index;
    }
}

static void add_topology(struct machine *machine, const struct plan *plan, struct units *units)
{
    struct arena *arena = machine->arena;
    const cpuset cpus = counted_cpus(arena, plan);
    string_vec ids = {0};
    vec_each (cpu, &cpus)
        vec_push(arena, &ids,
                 topology_id(machine, *cpu, units->aggregation.level, units->aggregation.cache_level));
    string_vec sorted = {.items = arena_copy(arena, ids.items, ids.count, sizeof *ids.items),
                         .count = ids.count};
    vec_sort(&sorted, text_compare);
    struct map by_id = {0};
    vec_each (id, &sorted)
        if (map_intern_string(arena, &by_id, *id, units->list.count) == units->list.count)
            vec_push(arena, &units->list, {.id = *id});
    for (size_t i = 0; i < ids.count; i++)
        map_intern(arena, &units->index, &cpus.items[i], sizeof *cpus.items,
                   map_find_string(&by_id, ids.items[i]));
}

struct units units_make(struct machine *machine, const struct plan *plan, struct aggregation aggregation)
{
    struct arena *arena = machine->arena;
    struct units units = {.aggregation = aggregation};
    if (aggregation.mode == AGGREGATE_ALL)
        vec_push(arena, &units.list, {.id = ROW_ALL});
    else if (aggregation.mode == AGGREGATE_CPU)
        add_cpus(machine, plan, &units);
    else if (aggregation.mode == AGGREGATE_TOPOLOGY)
        add_topology(machine, plan, &units);
    return units;
}

size_t units_find(const struct units *units, struct place place)
{
    if (units->aggregation.mode == AGGREGATE_ALL)
        return 0;
    if (units->aggregation.mode == AGGREGATE_TASK)
        return units->of_task[place.task];
    return map_find(&units->index, &place.cpu, sizeof place.cpu);
}
