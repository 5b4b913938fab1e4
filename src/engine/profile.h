// A profile: how one event's total is divided among the functions that ran. An engine gives one with a run's
// readings when --profile asks for it, or when a simulated result will be stored or judged.
#pragma once

#include "symbols/mapped_file.h"

// Generated code and the vDSO, in a simulator's profile.
#define PROFILE_NO_FILE "[anonymous]"

// One symbol's share. A compiler's clones of a function each have their own.
struct function_cost {
    const char *name; // the linker's, or as in symbols/outline.h; NULL for the rest of a file's code
    const char *file; // a path, or a word in brackets such as "[kernel]"
    struct mapped_file *origin; // or NULL
    unsigned context;
    bool has_calls;   // they are known
    uint64_t calls;   // that entered its function here
    uint64_t hits;    // samples taken in it; in an exact profile, its count
    uint64_t weight;  // its part of the event's total
    uint64_t latency; // summed over its hits
};

typedef VEC(struct function_cost) function_cost_vec;

struct profile {
    const char *event;
    unsigned precision;
    bool has_latency;
    bool is_time;                // weights are nanoseconds
    bool is_exact;               // a simulator counted every event
    bool keeps_table;            // the result is to hold every function
    size_t top;                  // how many of them are to be rows
    uint64_t hits, weight;       // in all
    function_cost_vec functions; // all of them, heaviest first; none if the shares are not known
};

// Equal for the same symbol, and for static functions of one name in one file.
const char *function_cost_key(struct arena *arena, const struct function_cost *function);
