// Turns one CPU's samples into the tasks' counts. See switches.h.
#pragma once

#include "engine/divide/roster.h"

struct tap {
    int fd;
    uint64_t id;
    index_vec columns;       // by member of its group
    struct reading *last;    // likewise: as they stood at its last sample
    uint64_t last_slice;     // the number of the slice that ended there
    uint64_t credited_slice; // the last whose time is in its counts
    bool has_lost;           // samples since then
};

struct slices {
    VEC(struct tap) taps;
    struct reading *rest; // by column: where counts go that are no task's
    uint64_t number;      // of the slice whose samples are being read
    uint64_t start_ns, end_ns;
    bool is_open;
    pid_t id;          // that the samples give
    struct task *task; // or NULL
};

// Says that a slice ended at that time. The taps' samples of it follow.
void slices_end(struct slices *slices, pid_t id, struct task *task, uint64_t time);

// Adds the tap's sample to that slice.
void slices_add(struct slices *slices, struct tap *tap, const struct reading *values);

// Says that no more samples of that slice will come.
void slices_close(struct slices *slices);
void slices_note_loss(struct slices *slices);
