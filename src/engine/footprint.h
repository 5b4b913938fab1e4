// The most memory that a command's processes held at once. The kernel keeps only each process's own peak, so
// xstat looks at them all from time to time; and that peak is the witness of whether the looks came often
// enough. A run that ends before the first look costs nothing.
#pragma once

#include "machine/family.h"

// Some processes' memory at one moment.
struct weighing {
    uint64_t members, faults;            // a digest of which they are, and how many faults they have taken
    uint64_t sum_bytes, anonymous_bytes; // with shared pages counted for each process
    uint64_t true_bytes;                 // with those counted once
};

// A zeroed footprint has had no look.
struct footprint {
    int64_t started_ns, due_ns;
    uint64_t peak_bytes;    // of all processes together
    uint64_t largest_bytes; // of any one
    uint64_t first_bytes;   // of the command's first process
    size_t most_processes;
    struct weighing weighed;    // the last weighing
    uint64_t highest_sum_bytes; // of resident sets, that a weighing or private growth has explained
    int64_t weigh_from_ns;      // weighing is dear, and must not take more than its share of the time
    bool has_looked;
    bool has_hidden_share; // processes share memory, and /proc does not say how much
    bool loses_children;   // a process had children that the kernel keeps no account of
};

struct footprint footprint_begin(int64_t now_ns);

// Also sets when the next look is due. `strangers` are children of xstat that are none of the command's.
void footprint_look(struct footprint *footprint, const int_vec *strangers, pid_t command);

// `largest_bytes` is the kernel's figure for the largest process, and `most_processes` how many are known to
// have lived at once, or 0. Returns NULL, or why the peak cannot be known.
const char *footprint_peak(const struct footprint *footprint, uint64_t largest_bytes, size_t most_processes,
                           uint64_t *peak_bytes);
