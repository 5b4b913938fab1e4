// Samples, summed as they arrive, so that memory does not grow with their number. A hit is the sum for one
// offset in one file, in one context. The table follows each process's mappings to turn addresses into
// offsets; functions are named later.
#pragma once

#include "base/map.h"
#include "engine/sample/records.h"

struct mapped_file {
    const char *path;
    uint64_t inode; // 0 if unknown
};

struct hit {
    size_t file;     // NO_INDEX in the kernel, or outside any known mapping
    uint64_t offset; // in the file; else the address
    unsigned context;
    uint64_t samples, period, latency; // sums
};

struct sample_table {
    struct arena *arena;
    VEC(struct mapped_file) files;
    VEC(struct hit) hits;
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
