// A divider tells each task's part of the kernel's counters, for --per-process and --per-thread. There are
// three: lineage.h, newborns.h and switches.h. The counters' engine opens one beside its counters.
#pragma once

#include "engine/engine.h"
#include "perf/census.h"
#include "perf/counters.h"

struct divider_request {
    const struct setup *setup;
    struct counters *counters; // open, and not yet begun
    struct census *census;     // of the same tasks; or NULL
};

// The operations mean what they do in struct engine. A divider of all zeros leaves the counts together.
struct divider {
    bool needs_births; // the census is opened before the counters, so that it has every heir's

    void *(*open)(const struct divider_request *request, struct error *error); // NULL on failure
    void (*close)(void *division);
    bool (*begin)(void *division, struct error *error);              // in place of counters_begin
    bool (*collect)(void *division, bool keep, struct error *error); // in place of counters_collect
    void (*update)(void *division);                                  // in place of census_update
    int (*fd)(const void *division);                                 // in place of census_fd; or NULL
    int64_t (*wake_at)(const void *division);                        // or NULL
    void (*wake)(void *division);

    // Divides the readings that counters_take has just given, and may correct them. It gives no breakdown for
    // a whole run of which tasks were forgotten.
    bool (*take)(void *division, struct arena *arena, bool whole_run, struct measurement *measurement,
                 struct error *error);

    // Only of one that traces the command, and so lasts for one run.
    bool (*spawned)(void *division, const struct launch *launch, pid_t held, struct error *error);
    bool (*child_changed)(void *division, pid_t task, int status);
    bool (*is_suspended)(const void *division);
};

static inline bool divider_traces(const struct divider *divider)
{
    return divider->spawned != NULL;
}
