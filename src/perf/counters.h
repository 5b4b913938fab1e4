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
    bool attached;           // the tasks are running, and any of them may be gone
    bool already_running;    // else the tasks' next exec starts them
    bool spans_runs;         // they will stay open for further commands
    bool no_affinity;        // xstat must not move to a CPU to read its counters
    bool has_rusage;         // resource usage will cover just what the counters do
    const char *no_pmu_hint; // a command line that needs no PMU, or NULL
    struct notes *notes;
    FILE *log;
};

// NULL on failure.
struct counters *counters_open(const struct counters_request *request, struct error *error);
void counters_close(struct counters *counters);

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

bool counters_any_open(const struct counters *counters);
