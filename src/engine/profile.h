// A profile: how one event's total is divided among the functions that ran. An engine gives one with a run's
// readings when --profile asks for it.
#pragma once

#include "base/arena.h"

struct function_cost {
    const char *name; // as its source spells it; NULL for all of a file's code that has no name
    const char *file; // a path, "[kernel]" or "[unknown]"
    unsigned context;
    uint64_t hits;    // samples taken in it; in an exact profile, its count
    uint64_t weight;  // its part of the event's total
    uint64_t latency; // summed over its hits
};

typedef VEC(struct function_cost) function_cost_vec;

struct profile {
    const char *event;
    unsigned precision;
    bool has_latency;
    bool is_exact;               // a simulator counted every event
    uint64_t hits, weight;       // over all functions, listed or not
    function_cost_vec functions; // the heaviest, in order
};
