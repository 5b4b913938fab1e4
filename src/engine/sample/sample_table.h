// Samples, summed as they arrive, so that memory does not grow with their number. The table follows each
// process's mappings to turn addresses into offsets; functions are named later.
#pragma once

#include "base/map.h"
#include "engine/attribution.h"
#include "engine/sample/records.h"

struct sample_table {
    struct arena *arena;
    mapped_file_vec files;
    hit_vec hits;
    uint64_t lost, throttles;
    bool knows_live_processes; // a process first met while running is looked up in /proc

    // How it was sampled.
    const char *event;
    const char *remark; // or NULL
    unsigned precision;
    bool has_latency;

    struct map file_index, hit_index, process_index;
    VEC(const struct region *) processes;
};

// Takes records in the order of their times.
void sample_table_add(struct sample_table *table, const struct record *record);

// Notes a running process's mappings now, in case it exits before its samples are read.
void sample_table_meet(struct sample_table *table, pid_t pid);
