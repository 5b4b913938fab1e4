// Samples, summed as they arrive, so that memory does not grow with their number. The table follows each
// process's mappings to turn addresses into offsets; functions are named later.
#pragma once

#include "base/map.h"
#include "engine/attribution.h"
#include "engine/sample/address_spaces.h"
#include "engine/sample/jits.h"

struct file_history {
    int64_t first_mapped_ns; // on the monotonic clock; INT64_MAX if not known
    bool is_located;         // its root is settled
    bool is_generated;       // it is no file, but memory that a JIT may write
};

struct sample_table {
    struct arena *arena;
    mapped_file_vec files;
    VEC(struct file_history) histories; // by file
    hit_vec hits;
    uint64_t samples, exact_samples; // without the lost ones
    uint64_t lost, throttles;
    bool was_ever_full;        // a ring was; a kernel may also drop samples that would fit
    bool may_have_lost_more;   // a ring ended full, and the kernel does not say how much it dropped
    bool knows_live_processes; // a process first met while running is looked up in /proc

    // How it was sampled.
    const char *event;
    const char *remark;       // or NULL
    unsigned precision;       // that the kernel accepted
    unsigned typed_precision; // 0 for none, or for :P
    bool checks_precision;    // the driver would have refused one that it cannot give
    bool is_time;             // the event is a clock
    bool has_latency;
    double samples_per_tick; // on one CPU; 0 unless the event goes evenly with time

    struct map file_index, hit_index;
    struct address_spaces spaces;
    struct roots roots;
    struct jits jits;
};

struct sample_table *sample_table_new(struct arena *arena);

// Takes records in the order of their times.
void sample_table_add(struct sample_table *table, const struct record *record);

// Notes a running process's mappings now, in case it exits before its samples are read.
void sample_table_meet(struct sample_table *table, pid_t pid);

// A copy of the mapping's path that lasts as long as the table; all mappings of a file share one.
const char *sample_table_keep_path(struct sample_table *table, const struct record *mapping);

// Call after each drain of the rings.
void sample_table_tidy(struct sample_table *table);

// At the end: makes hits of the samples in generated code.
void sample_table_add_jits(struct sample_table *table);

// At the end: makes the lost samples a hit of their own, so that no function is given their share.
void sample_table_add_lost(struct sample_table *table);

// At the end: a file that was written after it was mapped may keep its inode, but has other functions.
void sample_table_distrust_rewritten(struct sample_table *table);

void sample_table_close(struct sample_table *table);
