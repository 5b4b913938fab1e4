// The executable mappings of each sampled process. Those of processes that have ended, and those that were
// mapped over, are dropped from time to time, so that memory does not grow with the length of a profile.
#pragma once

#include <sys/types.h>

#include "base/map.h"

// An ended process's last records are read by the next drain, and held back until the one after.
enum { DRAINS_TO_FLUSH = 2 };

// A process's mappings are a list with the newest first, so a fork shares its parent's and a newer one hides
// an older.
struct region {
    const struct region *older;
    uint64_t start, end, offset;
    size_t file;
};

struct address_space {
    pid_t pid;
    bool has_ended;
    int64_t started_ns; // its fork or exec; 0 if that was not seen
    const struct region *newest;
};

// Zeroed, it is empty and ready.
struct address_spaces {
    struct arena arena;
    struct map index;
    VEC(struct address_space) all;
    size_t tidy_bytes;    // the arena's size after the last tidying
    unsigned drains_left; // until the next; 0 if none is due
};

// The process's entry, which lasts until the next call. `is_new` says whether it had none.
struct address_space *address_spaces_get(struct address_spaces *spaces, pid_t pid, bool *is_new);

void address_spaces_map(struct address_spaces *spaces, struct address_space *space, struct region region);

bool address_spaces_has_ended(pid_t pid);

// Call after each drain of the rings.
void address_spaces_tidy(struct address_spaces *spaces);
void address_spaces_free(struct address_spaces *spaces);
