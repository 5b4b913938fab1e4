// Each process's part of callgrind's sums. A process writes a dump at each fork and exec, and one as it ends.
#pragma once

#include "engine/setup.h"
#include "engine/valgrind/callgrind.h"

struct simulated_process {
    const char *name;
    pid_t id;
    bool has_ended;
    uint64_t *counts; // by event
};

// Zeroed, it is empty and ready.
struct simulated_processes {
    VEC(struct simulated_process) all;
    struct map slots;  // an id, to its place in `latest`
    index_vec latest;  // the last process that had each id
    uint64_t *charged; // by event: the sums before the last dump
};

// Charges what the last dump added to the sums to the process that wrote it.
void processes_add_dump(struct arena *arena, const struct setup *setup, const struct callgrind_sums *sums,
                        struct simulated_processes *processes);

const struct breakdown *processes_breakdown(struct arena *arena, const struct plan *plan,
                                            const struct simulated_processes *processes,
                                            const struct counter_readings *readings);
