// Which CPUs are online, and the node, socket, die, cluster, cache and core of each. A unit is one such
// socket, core and so on. Units have perf's ids, so that aggregated rows match perf's.
#pragma once

#include "machine/pmu.h"

// From the widest down. A core's id also holds its socket and die, and so on.
enum topology_level {
    TOPOLOGY_NODE,
    TOPOLOGY_SOCKET,
    TOPOLOGY_DIE,
    TOPOLOGY_CLUSTER,
    TOPOLOGY_CACHE,
    TOPOLOGY_CORE,
};

enum { CACHE_LAST_LEVEL = 0 };

const cpuset *topology_online(struct machine *machine);
size_t topology_present_count(struct machine *machine);

// perf's id for the unit that holds a CPU, such as "S0-D0-C3". `cache_level` serves TOPOLOGY_CACHE.
const char *topology_id(struct machine *machine, int cpu, enum topology_level level, unsigned cache_level);

// How many such units the online CPUs make.
size_t topology_count(struct machine *machine, enum topology_level level);

// Those of a device's CPUs that stand for any of `wanted`. A device's cpumask names one CPU for each of its
// instances, and an instance serves a whole socket, die, cache, cluster or core.
cpuset topology_device_cpus(struct machine *machine, const struct pmu *device, const cpuset *wanted);

bool topology_has_smt(struct machine *machine);
