// One pass of a plan, open on its CPUs and tasks. The counters are never stopped: a run, an interval or a
// window is the difference between two readings.
#pragma once

#include "perf/negotiate.h"

struct counters_request {
    struct machine *machine;
    const struct plan *plan;
    size_t pass;
    int_vec tasks; // OWN_TASK stands for the command that xstat is about to start
    bool inherit;
    bool is_divided;    // among tasks, so counters_opened is needed
    bool reports_exits; // see exits.h; it is dropped if there is no room for the rings
    bool is_copy;       // of counters that are open already: only those that follow tasks, and without notes
    bool attached;      // the tasks are running, and any of them may be gone
    bool already_running;    // else the tasks' next exec starts them
    bool spans_runs;         // they will stay open for further commands
    bool no_affinity;        // xstat must not move to a CPU to read its counters
    bool has_rusage;         // resource usage will cover just what the counters do
    const char *no_pmu_hint; // a command line that needs no PMU, or NULL
    struct notes *notes;

    // Called with the tasks just before they are opened; or NULL.
    void (*before_open)(void *context, const int_vec *tasks);
    void *context;
    FILE *log;

    // Unless it is NULL, only the groups of this cgroup are opened, and in the one that the fd stands for.
    const char *only_cgroup;
    int cgroup_fd;
};

// A counter that is open in a place, and whose counts can be divided among tasks.
struct opened {
    size_t counter;
    struct place place;
    const struct attr *attr;
    int fd;
    bool leads, is_core;
};

typedef VEC(struct opened) opened_vec;

// NULL on failure.
struct counters *counters_open(const struct counters_request *request, struct error *error);
void counters_close(struct counters *counters);

// Lets go of a cgroup that has been removed. What has been counted in it stays.
void counters_drop_cgroup(struct counters *counters, const char *cgroup);

// Call as a run starts. What has been counted since the last run is dropped.
bool counters_begin(struct counters *counters, struct error *error);

// Reads every group. With `keep`, what they counted since the last reading goes into the sums.
bool counters_collect(struct counters *counters, bool keep, struct error *error);

// Stores this pass's entries of `readings`, from the sums since the last call; with `whole_run`, since the
// last call that had it.
void counters_take(struct counters *counters, struct arena *arena, bool whole_run,
                   struct counter_readings *readings);

// False if a child was forked while a group was being opened, and so has only part of it.
bool counters_are_whole(struct counters *counters);

// The time for which a task and its heirs have been on a CPU since the counters began; 0 if it has none.
int64_t counters_task_time(struct counters *counters, pid_t task);

// The tasks that ran, or whose heirs did, between the last two readings. One may be listed twice.
int_vec counters_active_tasks(struct arena *arena, const struct counters *counters);

bool counters_any_open(const struct counters *counters);

// In each place a group's members follow their leader.
const opened_vec *counters_opened(const struct counters *counters);
const struct counters_request *counters_request_of(const struct counters *counters);
