// Reads the dumps that Valgrind's callgrind writes, and sums their totals and the calls of chosen functions.
// A cost is one of callgrind's simulated events, such as Ir; LL is the last-level cache.
#pragma once

#include "base/map.h"

enum cost {
    COST_INSTRUCTIONS,
    COST_READS,
    COST_WRITES,
    COST_L1_FETCH_MISSES,
    COST_L1_READ_MISSES,
    COST_L1_WRITE_MISSES,
    COST_LL_FETCH_MISSES,
    COST_LL_READ_MISSES,
    COST_LL_WRITE_MISSES,
    COST_CONDITIONALS,
    COST_CONDITIONAL_MISSES,
    COST_INDIRECTS,
    COST_INDIRECT_MISSES,
    COST_KINDS,
};

struct function_calls {
    const char *name;   // the linker's
    const char *object; // the path of its file; NULL for any
    uint64_t outermost, recursive;
    string_vec other_objects; // in which a function of that name was called
};

enum dump_trigger { TRIGGER_OTHER, TRIGGER_FORK, TRIGGER_CLONE, TRIGGER_EXEC, TRIGGER_EXIT, TRIGGER_KINDS };

// What a dump covers, in basic blocks since its program started.
struct dump_range {
    uint64_t start, end;
    enum dump_trigger trigger;
    int pid;
};

typedef VEC(struct dump_range) dump_range_vec;

struct callgrind_sums {
    uint64_t costs[COST_KINDS];
    VEC(struct function_calls) functions; // those whose calls are wanted
    dump_range_vec ranges;
    string_vec objects; // the files whose code ran
    struct map object_index;
    char creator[64];

    // The program that wrote the last dump, cut as the kernel cuts a process's name.
    char last_program[16];
};

// Adds a dump written with --compress-strings=no. False if it is cut short or malformed.
bool callgrind_add(struct arena *arena, const char *text, struct callgrind_sums *sums);

// Adds a line's numbers, which follow the order of the names; trailing zeros are left out.
bool callgrind_add_costs(const char *names, const char *numbers, uint64_t *costs);
