// A request says all that is to be done for one benchmark: what to start, what to count and with which
// engines, and how to sum it up. Nothing changes it once it is made. Whatever is worked out for the benchmark
// lives in the request's arena, its view of the machine included, and ends with it.
#pragma once

#include "engine/engine.h"
#include "result/result.h"
#include "tally/units.h"

enum { DELAY_UNTIL_TOLD = -1 };

struct timing {
    int64_t delay_ms, interval_ms, timeout_ms; // 0 for none
    uint64_t interval_count;
    const char *control;    // --control's argument, or NULL
    bool awaits_stragglers; // descendants that end just after the command are a part of it
};

// Cgroups that --for-each-cgroup picks up when they are made.
struct newcomers {
    string_vec patterns;
    const struct plan *plan; // of every event in CGROUP_STAND_IN; NULL without patterns
    bool keeps_totals;       // the whole run will be shown
};

struct request {
    struct arena *arena;
    const char *name; // in a comparison and in messages
    struct setup setup;
    engine_vec engines; // the lead first
    struct timing timing;
    const char *input;      // the file for standard input, or NULL
    const char *pre, *post; // hooks, or NULL
    bool sync;
    struct aggregation aggregation;
    struct newcomers newcomers;
    struct result header; // what all of its results share; it has no rows
};

static inline const struct engine *request_lead(const struct request *request)
{
    return request->engines.items[0];
}
