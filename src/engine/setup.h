// What engines are told about a benchmark, and about each start of its command. The setup is fixed before the
// first run; a launch is made anew for each pass, and engines may add their needs to it.
#pragma once

#include <stdio.h>

#include "perf/breakdown.h"
#include "process/surroundings.h"
#include "process/workload.h"
#include "sched/plan.h"

// What is wanted of each function.
struct profiling {
    size_t top; // how many functions to list; 0 without --profile
    const struct event *event;
    const struct event *substitute; // for when the event cannot be sampled at all; or NULL
    uint64_t frequency, period;     // 0 where not given
    bool keeps_table;               // the result is to hold every function, for a comparison to look into
    struct missing_names *missing_names;
};

static inline bool profiling_is_wanted(const struct profiling *profiling)
{
    return profiling->top || profiling->keeps_table;
}

// A side of a suite runs in `tree`, a copy of the user's `origin`. If it used a file of the origin's that it
// has a copy of, both sides would measure the same code. The paths have no links; all are NULL if it is no
// side.
struct fence {
    const char *origin, *tree, *other_tree;
};

// A side's PATH leads into its own tree, which lacks the folders that git ignores.
#define FENCE_LOST_PROGRAM "which the side lacks, so another program of that name would run"
#define FENCE_LOST_PROGRAM_REMEDY                                                                            \
    "have the build make that folder of PATH, or link to it, as in: ln -s $XSTAT_ORIGIN/.venv .venv"

struct setup {
    struct machine *machine; // its arena lasts as long as the setup
    const struct plan *plan;
    struct command command; // argv is NULL if there is none
    struct surroundings surroundings;
    struct fence fence;
    size_t within; // the event that counts the calls of --within's function, or NO_INDEX
    struct profiling profiling;
    bool repeats;          // the command may be started more than once
    bool is_whole_command; // counting covers the command's whole life, with its children, and nothing else
    enum task_division division;
    bool has_edges;          // -I, -D or --control
    size_t tasks_kept;       // past so many, those that have exited are forgotten at the end of each interval
    bool is_deterministic;   // --deterministic
    bool no_affinity;        // xstat must not move to a CPU to read its counters
    const char *no_pmu_hint; // a command line that needs no PMU, or NULL
    struct notes *notes;
    FILE *log; // for -v, or NULL
};

struct launch {
    const struct setup *setup;
    struct arena *arena; // lasts until the run has been tallied
    size_t pass;
    const int_vec *threads;          // of a target that was already running
    const struct workload *workload; // or NULL; it is started after `prepare`

    // Engines set these in `prepare`.
    char *const *argv;        // what is executed
    int program_fd, kept_fd;  // as in struct command
    char *const *environment; // likewise
    bool is_held;             // the child waits before its exec until every `spawned` has returned
    bool is_traced;           // by ptrace
    bool checks_sigchld;      // as in struct command
    bool counts_nothing;      // every event was refused
};

static inline bool launch_has_counter(const struct launch *launch, const struct counter *counter)
{
    return launch->setup->plan->groups.items[counter->group].pass == launch->pass;
}

// Perf events opened on xstat itself pass to the command and to all its children. Under -i they must be
// opened on the command instead, while it is held.
static inline bool setup_opens_on_child(const struct setup *setup)
{
    return setup->plan->target->kind == TARGET_COMMAND && setup->plan->target->no_inherit;
}
