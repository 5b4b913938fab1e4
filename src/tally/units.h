// The units that counts are summed over: everything, each CPU, each task, or each core, socket and so on.
// The aggregation is what the options asked for, and the units are the list that this gives on one machine.
#pragma once

#include "machine/topology.h"
#include "perf/breakdown.h"
#include "result/result.h"
#include "sched/plan.h"

enum aggregation_mode { AGGREGATE_ALL, AGGREGATE_CPU, AGGREGATE_TASK, AGGREGATE_TOPOLOGY };

struct aggregation {
    enum aggregation_mode mode;
    enum topology_level level;
    unsigned cache_level;
    enum task_division tasks;
    bool has_total;        // by task only: the first unit is the sum of the others
    bool only_programs;    // by task only: those of one name are one unit
    bool split_devices;    // a row for each instance of an uncore PMU
    bool merge_core_types; // no row for each core type
    bool no_scale;
    bool show_each_thread; // a percore event's total stands on each of the core's CPUs
    bool hide_zeros;
};

enum division aggregation_division(const struct aggregation *aggregation);

struct unit {
    const char *id;
    const char *core;    // by CPU only: its core's id, if any event is percore
    size_t next_sibling; // by CPU only: a ring of the core's units
    double tasks;        // by task only: how many it sums
    bool is_unknown;     // by task only: some task of it is unknown, or has escaped
};

struct units {
    struct aggregation aggregation;
    VEC(struct unit) list;
    struct map index;    // a CPU number, to its unit
    bool may_lack_tasks; // by task only: as in struct breakdown
    size_t *of_task;     // by task only: the unit of each task of a place; see tasks.c
};

// By task there are none yet; see tasks.h.
struct units units_make(struct machine *machine, const struct plan *plan, struct aggregation aggregation);

// NO_INDEX for a place in no unit.
size_t units_find(const struct units *units, struct place place);
