// Reads the perf-PID.map in which a JIT names its code, in lines of "START SIZE NAME" with hexadecimal
// numbers. A JIT may give an address to one function after another, and the lines have no times. So a place
// gets a name only if all the lines that may have held it when it ran agree.
#pragma once

#include <stdio.h>

#include "base/arena.h"

struct perf_map_query {
    uint64_t address;
    uint64_t settled_bytes; // so much of the map had been written before the place ran
    size_t tag;             // the caller's

    const char *name; // NULL if no line holds it
    bool is_reused;   // lines with other names do too
};

typedef VEC(struct perf_map_query) perf_map_query_vec;

// Sorts the queries, and answers them in one pass that keeps only their names. Malformed lines are skipped.
void perf_map_answer(struct arena *arena, FILE *map, const perf_map_query_vec *queries);
