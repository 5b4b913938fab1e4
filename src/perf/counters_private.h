// What counters_open.c makes, and counters.c reads.
#pragma once

#include "perf/counters.h"

// A group in one place.
struct slot {
    int leader;
    int task, cpu;
    index_vec members;
    size_t first;     // its members' cells follow each other from here
    bool runs_freely; // no exec will start it
    bool has_run;     // between its last two readings
    bool is_tapped;   // it has one more member; see engine/divide/switches.h
};

struct cell {
    struct reading last, recent, total;
    bool is_level; // it is a level, not a count, so it has no differences
};

struct open_group {
    index_vec counters;
    VEC(struct place) places;
    size_t first; // the cells of its places follow each other from here
};

struct counters {
    struct arena arena;
    struct counters_request request;
    struct negotiator negotiator;
    VEC(struct open_group) groups;
    VEC(struct slot) slots;
    size_t cell_count;
    struct cell *cells;
    struct reading *fresh; // by cell
    int_vec fds;
    int_vec probe_fds; // those of them that arm a probe
    opened_vec opened;
    bool free_running, started, slow_to_close;
};
