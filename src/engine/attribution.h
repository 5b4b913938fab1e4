// Makes profiles: from a simulator's symbols, or from hits, which know only files and offsets. A hit is the
// sum of the samples that were taken at one offset in one file, in one context.
#pragma once

#include "base/notes.h"
#include "engine/profile.h"
#include "engine/setup.h"

struct hit {
    size_t file;      // NO_INDEX in the kernel, or outside any known mapping
    uint64_t offset;  // in the file; else the address
    const char *name; // that a JIT gave it, or NULL
    unsigned context;
    uint64_t samples, period, latency; // sums
};

typedef VEC(struct mapped_file) mapped_file_vec;
typedef VEC(struct hit) hit_vec;

struct attribution {
    struct arena *arena; // gets the profile
    const struct setup *setup;
    const mapped_file_vec *files;
    const hit_vec *hits;
    bool names_all; // the profile will be summed or compared with others
};

// With a `top` of 0, only the totals. The caller says what was counted, and how.
struct profile *attribution_make(const struct attribution *from, size_t top);

// The caller notes what has no name.
struct profile *attribution_exact(struct arena *arena, const struct setup *setup,
                                  const function_cost_vec *symbols, const char *event);
