// The kernel's ring buffers, one for each CPU, read as one stream in the order of time. Order matters because
// a sample can be placed only after the mapping that it fell in. Set the first three fields and leave the
// rest zero.
#pragma once

#include "base/error.h"
#include "engine/sample/sample_table.h"

enum { RING_PAGES = 128 }; // what an unprivileged user may lock for each CPU

struct ring {
    struct perf_event_mmap_page *page;
    bool was_full; // since it last told of a loss
};

struct rings {
    struct arena *arena;
    uint64_t sample_type;
    struct sample_table *table;
    int fd; // readable when a ring wants draining
    VEC(struct ring) all;
    VEC(struct queued_record) queue;
    uint64_t newest_time, sequence;
};

// Gives an event a ring of its own.
bool rings_add(struct rings *rings, int event_fd, struct error *error);

// Moves records into the table. Until the last call, the newest are held back: another CPU may have older
// ones.
void rings_drain(struct rings *rings, bool is_last);

// The kernel tells of a loss only with the next record that fits, so one at the very end goes untold.
bool rings_ended_full(const struct rings *rings);
void rings_close(struct rings *rings);
size_t rings_bytes(void);
