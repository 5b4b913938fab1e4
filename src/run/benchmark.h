// Runs a command, or waits, while a plan's counters count; as often as asked.
#pragma once

#include "engine/sample/sampler.h"
#include "engine/valgrind/valgrind.h"
#include "perf/counters.h"
#include "process/control.h"
#include "process/workload.h"

enum { DELAY_UNTIL_TOLD = -1 };

struct timing {
    int64_t delay_ms, interval_ms, timeout_ms; // 0 for none
    uint64_t interval_count;
};

// Hears of a run while it lasts. `interval` returns false to end the run.
struct listener {
    bool (*interval)(void *context, const struct counter_readings *readings, double seconds,
                     struct error *error);
    void (*switched)(void *context, bool enabled);
    void *context;
};

struct session {
    struct machine *machine;
    const struct plan *plan;
    struct notes *notes;
    FILE *log;
    struct command command; // argv is NULL if there is none
    struct timing timing;
    struct control control;
    struct listener listener;
    const char *pre, *post;
    bool sync, repeats;
    bool simulate, stays_put;
    size_t within;                   // the event that counts the calls of --within's function, or NO_INDEX
    const struct sampling *sampling; // or NULL
    const char *simulate_hint;

    // Set by session_prepare and by runs.
    int signal_fd;
    off_t stdin_offset;
    bool escapes; // the command gains privilege, and the kernel stops counting it
    struct counters *counters;
    int_vec threads;
    const char *simulator;
};

struct outcome {
    struct counter_readings *readings; // by counter
    int exit_status;                   // the command's, as a shell reports it
    int killed_by;                     // the signal that ended the command, or 0
    int interrupted_by;                // the signal that xstat itself got, or 0
    bool interrupted_from_terminal;
    bool timed_out;
    bool has_run; // false if xstat was interrupted in a hook before it
    bool left_survivors;
    const struct sample_table *samples; // or NULL
};

// Opens what can be opened before the first run, so that the target's threads are known.
bool session_prepare(struct session *session, struct error *error);
bool session_run(struct session *session, struct arena *arena, struct outcome *outcome, struct error *error);
void session_close(struct session *session);
