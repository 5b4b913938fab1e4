// Which events share a group, on which CPUs, in which pass. The kernel schedules a group's counters all
// together or not at all. A pass is one run of the command; there are several only with --no-multiplex.
// Planning asks the kernel nothing except through the capacity_test, and a finished plan does not change.
#pragma once

#include "base/notes.h"
#include "metrics/metric.h"
#include "sched/target.h"

// One event on one PMU, in one group. An event has several if it spans PMUs, or serves metrics that cannot
// share a group.
struct counter {
    size_t event; // NO_INDEX for one that xstat adds
    struct encoding encoding;
    enum event_source source;
    size_t group;
    bool may_leave; // its group may be split here if the kernel finds it too large
};

struct group {
    index_vec counters; // the leader first
    struct pmu *pmu;    // whose hardware counters it needs, or NULL
    enum pmu_kind kind;
    const char *cgroup;
    const char *name;
    bool typed;
    const char *reason;   // why these are together
    const char *conflict; // why a typed group cannot be, or NULL

    bool follows_task; // else it counts everything on its CPUs
    cpuset cpus;       // empty for a group that follows a task anywhere
    bool is_confined;  // it follows a task, but cpu= keeps it to some CPUs
    size_t cpu_timer;  // if so, for hardware: the counter that times the task on each of those
    size_t pass;
};

// Counters that time how long the task ran on each core type, so that time elsewhere is not taken for
// multiplexing. The type with the most CPUs has none: it gets what is left of the total. The total also
// shows when a pinned event lost its counter, which stops the event's own clocks.
struct residency {
    size_t total;
    index_vec by_type; // by position in `core_types`; NO_INDEX for that one
};

struct plan {
    const event_vec *events;
    const metric_vec *metrics;
    const struct target *target;
    VEC(struct counter) counters;
    VEC(struct group) groups;
    index_vec *event_counters;    // by event: the counters that add up to its row
    index_vec **operand_counters; // by metric and operand
    size_t pass_count;
    pmu_vec core_types;          // empty unless the machine has several
    struct residency *residency; // by pass; NULL where none is needed
};

// Whether the events can all be on the PMU at once.
typedef bool capacity_test(const struct pmu *pmu, const struct attr *attrs, size_t count);

struct plan_request {
    struct machine *machine;
    const event_vec *events;
    const metric_vec *metrics;
    const struct target *target;
    capacity_test *fits; // NULL to assume the vendor's usual number of counters
    bool no_multiplex;
    struct notes *notes;
};

const struct plan *plan_make(const struct plan_request *request);

// Whether it is opened in a cgroup, or in that one. A device knows of none.
bool group_is_in_cgroup(const struct group *group);
bool group_is_of_cgroup(const struct group *group, const char *cgroup);

// The counter's event, or NULL.
const struct event *plan_event_of(const struct plan *plan, const struct counter *counter);

// Its name, with its PMU where the event spans several.
const char *plan_counter_name(const struct plan *plan, const struct counter *counter);

// "the group {a,b}", for messages.
const char *plan_group_name(struct arena *arena, const struct plan *plan, const struct group *group);
