// An engine is a source of counts: the kernel's counters, its resource usage, a sampler, a tracer or a
// simulator. One engine leads each benchmark. If it has ENGINE_TAKES_HELPERS, others join it for the events
// that it does not cover; else it answers for every event. An option is refused unless every engine has its
// ability.
#pragma once

#include "engine/profile.h"
#include "engine/setup.h"
#include "perf/readings.h"

enum ability {
    // The options that it goes with.
    ENGINE_WHOLE_CPUS = 1 << 0,    // -a, -C
    ENGINE_ATTACHES = 1 << 1,      // -p, -t
    ENGINE_CGROUPS = 1 << 2,       // -G, --for-each-cgroup
    ENGINE_INTERVALS = 1 << 3,     // -I, -D, --control
    ENGINE_NO_INHERIT = 1 << 4,    // -i
    ENGINE_REPEATS = 1 << 5,       // -r, --warmup, --no-multiplex
    ENGINE_WITHIN = 1 << 6,        // --within
    ENGINE_PROFILE = 1 << 7,       // --profile
    ENGINE_DETERMINISTIC = 1 << 8, // --deterministic

    ENGINE_BY_PROCESS = 1 << 20, // --per-process
    ENGINE_BY_THREAD = 1 << 21,  // --per-thread
    ENGINE_BY_TASK = ENGINE_BY_PROCESS | ENGINE_BY_THREAD,

    // What it is.
    ENGINE_LEADS = 1 << 9,
    ENGINE_TAKES_HELPERS = 1 << 10,
    ENGINE_GIVES_FUNCTIONS = 1 << 11,
    ENGINE_KEEPS_TIME = 1 << 12, // the command's times and peak memory stay its own
    ENGINE_SIMULATES = 1 << 13,  // it opens no perf event, and its counts do not depend on the machine's load
    ENGINE_FENCES = 1 << 14,     // it holds the command to the setup's fence
};

// What the kernel's counters saw of the command, for holding their counts and its accounting against each
// other.
struct witness {
    bool has_counters;     // some counter followed the command, or the processes of -p
    int64_t counted_ns;    // the CPU time in which they did
    size_t most_processes; // that lived at once; 0 if there is no complete list of them
    bool saw_no_birth;     // of a process in the pass, on a complete list
    const char *escaped;   // a program that the kernel would not count, or NULL
};

// What the engines measured in one run, or in one interval of it.
struct measurement {
    struct counter_readings *readings; // by counter
    const struct profile *profile;     // or NULL
    const struct breakdown *breakdown; // of the readings, among tasks; or NULL
    bool ignored_clock;                // the command is known to have read no clock
    const char *simulator;             // all that simulated counts depend on, or NULL
    struct witness witness;
};

// Every operation may be NULL. Those that take `state` get `state_size` bytes that were zeroed once, and are
// called in the order in which they stand here.
struct engine {
    const char *name;
    unsigned abilities;
    const char *restriction;    // why it lacks an ability; ", so it does not go with -a" follows
    const char *default_events; // of a leading engine; NULL for perf's default set
    const char *signature;      // of a simulator: how its measurements' `simulator` starts
    const char *absence;        // why this build has no more of it than its name and abilities; or NULL
    size_t state_size;

    // Whether it can give this counter a value.
    bool (*covers)(const struct plan *plan, const struct counter *counter);

    // For --explain: how a simulator gets a counter's value, and what the kernel would refuse, as notes.
    const char *(*explain)(const struct plan *plan, const struct counter *counter);
    void (*rehearse)(const struct setup *setup);

    // For --doctor: whether a simulator has all that it needs on this machine.
    bool (*is_ready)(struct arena *arena, struct error *error);

    // Once, for a target that is already running: takes hold of it, and lists its threads.
    bool (*attach)(void *state, const struct setup *setup, int_vec *threads, struct error *error);

    // Each pass. The launch lasts until `finish`.
    bool (*prepare)(void *state, struct launch *launch, struct error *error);
    bool (*spawned)(void *state, pid_t held, struct error *error);
    bool (*begin)(void *state, int64_t now_ns, struct error *error);

    // While it runs: `drain` is called when the fd is readable.
    int (*fd)(const void *state);
    void (*drain)(void *state);
    wait_handler *child_changed;
    bool (*is_suspended)(const void *state); // it traces the command, and job control has stopped all of that

    // Likewise, `wake` is called at the time that `wake_at` gives, unless that is 0.
    int64_t (*wake_at)(const void *state);
    void (*wake)(void *state);

    // A cgroup of the plan has been removed, so what counts it may be closed.
    void (*drop_cgroup)(void *state, const char *cgroup);

    // At each edge of an interval or a window. With `keep`, what happened since the last edge counts.
    bool (*collect)(void *state, int64_t now_ns, bool keep, struct error *error);

    // Stores its part of what was kept since the last call; with `whole_run`, since the pass began.
    bool (*take)(void *state, struct arena *arena, bool whole_run, struct measurement *measurement,
                 struct error *error);

    // Ends the pass, however far it got.
    void (*finish)(void *state);

    // Gives up what it keeps open between runs, which any other child of xstat would inherit.
    void (*release)(void *state);
};

typedef VEC(const struct engine *) engine_vec;

static inline bool engine_has(const struct engine *engine, unsigned abilities)
{
    return (engine->abilities & abilities) == abilities;
}
