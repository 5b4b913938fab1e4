// Turns hits, which know only files and offsets, into a profile by function. A hit is the sum for one offset
// in one file, in one context: of the samples taken there, or of a simulator's exact counts.
#pragma once

#include "base/notes.h"
#include "engine/profile.h"
#include "machine/machine.h"

struct mapped_file {
    const char *path;
    uint64_t inode;    // 0 if unknown
    bool has_no_names; // what is at that path is known not to be what ran
};

struct hit {
    size_t file;     // NO_INDEX in the kernel, or outside any known mapping
    uint64_t offset; // in the file; else the address
    unsigned context;
    uint64_t samples, period, latency; // sums, modulo 2^64
};

typedef VEC(struct mapped_file) mapped_file_vec;
typedef VEC(struct hit) hit_vec;

struct attribution {
    struct arena *arena; // gets the profile
    struct machine *machine;
    const mapped_file_vec *files;
    const hit_vec *hits;
};

// The totals and the `top` heaviest functions. The caller says what was counted, and how.
struct profile *attribution_make(const struct attribution *from, size_t top);

void attribution_note_missing_names(const struct profile *profile, struct notes *notes);
