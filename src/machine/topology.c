#include "machine/topology.h"

#include <stdlib.h>

#include "base/text.h"

#define CPUS "/sys/devices/system/cpu"

static cpuset parse_or_empty(struct machine *machine, const char *text)
{
    cpuset set = {0};
    struct error ignored;
    if (!text || !cpuset_parse(machine->arena, text, &set, &ignored))
        return (cpuset){0};
    return set;
}

// A dump of the PMUs alone still tells which CPUs they serve.
static cpuset cpus_named_by_pmus(struct machine *machine)
{
    string_vec lists = {0};
    vec_push(machine->arena, &lists, "0");
    const pmu_vec pmus = pmu_all(machine);
    vec_each (pmu, &pmus)
        if ((*pmu)->cpus.count)
            vec_push(machine->arena, &lists, cpuset_format(machine->arena, &(*pmu)->cpus));
    return parse_or_empty(machine, text_join(machine->arena, &lists, ",", SIZE_MAX));
}

const cpuset *topology_online(struct machine *machine)
{
    if (!machine->online.count)
        machine->online = parse_or_empty(machine, machine_read(machine, CPUS "/online"));
    if (!machine->online.count && !machine_is_host(machine))
        machine->online = cpus_named_by_pmus(machine);
    return &machine->online;
}

size_t topology_present_count(struct machine *machine)
{
    const cpuset present = parse_or_empty(machine, machine_read(machine, CPUS "/present"));
    return present.count ? present.count : topology_online(machine)->count;
}

// An architecture that lacks a level reports -1 or has no file; the level is then one unit, numbered 0.
static long unit_number(struct machine *machine, int cpu, const char *file)
{
    const long number = machine_read_number(machine, 0, CPUS "/cpu%d/topology/%s", cpu, file);
    return number < 0 ? 0 : number;
}

static const char *node_id(struct machine *machine, int cpu)
{
    const string_vec entries = machine_list(machine, CPUS "/cpu%d", cpu);
    uint64_t node = 0;
    vec_each (entry, &entries)
        if (text_starts_with(*entry, "node") && text_to_u64(*entry + sizeof "node" - 1, &node))
            break;
    return arena_printf(machine->arena, "N%ju", (uintmax_t)node);
}

static const char *cache_suffix(struct machine *machine, int cpu, unsigned wanted)
{
    long best_level = 0, best_id = cpu;
    for (int index = 0;; index++) {
        const long level = machine_read_number(machine, 0, CPUS "/cpu%d/cache/index%d/level", cpu, index);
        if (level <= 0)
            return arena_printf(machine->arena, "L%ld-ID%ld", best_level, best_id);
        if (level <= best_level || (wanted != CACHE_LAST_LEVEL && level > (long)wanted))
            continue;
        // perf names a cache by the first CPU that shares it.
        const cpuset sharers = parse_or_empty(
            machine, machine_read(machine, CPUS "/cpu%d/cache/index%d/shared_cpu_list", cpu, index));
        best_level = level;
        best_id = sharers.count ? sharers.items[0] : cpu;
    }
}

const char *topology_id(struct machine *machine, int cpu, enum topology_level level, unsigned cache_level)
{
    struct arena *arena = machine->arena;
    if (level == TOPOLOGY_NODE)
        return node_id(machine, cpu);
    const char *socket = arena_printf(arena, "S%ld", unit_number(machine, cpu, "physical_package_id"));
    if (level == TOPOLOGY_SOCKET)
        return socket;
    const char *die = arena_printf(arena, "%s-D%ld", socket, unit_number(machine, cpu, "die_id"));
    switch (level) {
    case TOPOLOGY_CLUSTER:
        return arena_printf(arena, "%s-CLS%ld", die, unit_number(machine, cpu, "cluster_id"));
    case TOPOLOGY_CACHE:
        return arena_printf(arena, "%s-%s", die, cache_suffix(machine, cpu, cache_level));
    case TOPOLOGY_CORE:
        return arena_printf(arena, "%s-C%ld", die,
                            machine_read_number(machine, cpu, CPUS "/cpu%d/topology/core_id", cpu));
    default:
        return die;
    }
}

// Maps each unit's id to the first of these CPUs that it holds.
static struct map units_of(struct machine *machine, const cpuset *cpus, enum topology_level level)
{
    struct map ids = {0};
    vec_each (cpu, cpus)
        map_intern_string(machine->arena, &ids, topology_id(machine, *cpu, level, CACHE_LAST_LEVEL),
                          (size_t)*cpu);
    return ids;
}

size_t topology_count(struct machine *machine, enum topology_level level)
{
    return units_of(machine, topology_online(machine), level).count;
}

static bool lists_caches(struct machine *machine, const struct pmu *device)
{
    return device->cpus.count &&
           machine_read_number(machine, 0, CPUS "/cpu%d/cache/index0/level", device->cpus.items[0]) > 0;
}

// sysfs does not name a device's level. It is the widest at which no two of its CPUs are in one unit.
static enum topology_level device_level(struct machine *machine, const struct pmu *device)
{
    static const enum topology_level levels[] = {TOPOLOGY_SOCKET, TOPOLOGY_DIE, TOPOLOGY_CACHE,
                                                 TOPOLOGY_CLUSTER};
    for (size_t i = 0; i < LENGTH(levels); i++)
        if ((levels[i] != TOPOLOGY_CACHE || lists_caches(machine, device)) &&
            units_of(machine, &device->cpus, levels[i]).count == device->cpus.count)
            return levels[i];
    return TOPOLOGY_CORE;
}

// The device's last CPU on the same die that is not above `cpu`, or -1.
static int preceding_cpu(struct machine *machine, const struct pmu *device, int cpu)
{
    const char *die = topology_id(machine, cpu, TOPOLOGY_DIE, CACHE_LAST_LEVEL);
    int found = -1;
    vec_each (first, &device->cpus)
        if (*first <= cpu && text_equal(topology_id(machine, *first, TOPOLOGY_DIE, CACHE_LAST_LEVEL), die))
            found = *first;
    return found;
}

// The kernel puts each instance's first CPU in the mask. A core's later threads are numbered after all the
// first ones, so they go by their first.
static cpuset device_cpus_by_number(struct machine *machine, const struct pmu *device, const cpuset *wanted)
{
    const struct map cores = units_of(machine, topology_online(machine), TOPOLOGY_CORE);
    struct map firsts = {0};
    vec_each (cpu, wanted) {
        const size_t thread =
            map_find_string(&cores, topology_id(machine, *cpu, TOPOLOGY_CORE, CACHE_LAST_LEVEL));
        const int first = preceding_cpu(machine, device, thread == NO_INDEX ? *cpu : (int)thread);
        map_intern(machine->arena, &firsts, &first, sizeof first, 0);
    }
    cpuset chosen = {0};
    vec_each (cpu, &device->cpus)
        if (map_find(&firsts, cpu, sizeof *cpu) != NO_INDEX)
            vec_push(machine->arena, &chosen, *cpu);
    return chosen;
}

cpuset topology_device_cpus(struct machine *machine, const struct pmu *device, const cpuset *wanted)
{
    const cpuset served = parse_or_empty(machine, pmu_attribute(machine, device, "associated_cpus"));
    if (served.count)
        return cpuset_intersect(machine->arena, &served, wanted).count ? device->cpus : (cpuset){0};
    const enum topology_level level = device_level(machine, device);
    // Too few CPUs for one in each cluster or core: they stand for caches that sysfs does not show.
    if (level > TOPOLOGY_CACHE && !lists_caches(machine, device) &&
        device->cpus.count < topology_count(machine, level))
        return device_cpus_by_number(machine, device, wanted);
    const struct map units = units_of(machine, wanted, level);
    cpuset chosen = {0};
    vec_each (cpu, &device->cpus)
        if (map_find_string(&units, topology_id(machine, *cpu, level, CACHE_LAST_LEVEL)) != NO_INDEX)
            vec_push(machine->arena, &chosen, *cpu);
    return chosen;
}

bool topology_has_smt(struct machine *machine)
{
    const long active = machine_read_number(machine, -1, CPUS "/smt/active");
    if (active >= 0)
        return active > 0;
    return topology_count(machine, TOPOLOGY_CORE) < topology_online(machine)->count;
}
