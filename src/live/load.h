// How busy each CPU is. No event tells that without a PMU: a CPU's clock also runs while it idles.
#pragma once

#include "live/board.h"
#include "machine/process.h"
#include "tally/units.h"

// The kernel gives idle time in steps of 10 ms, which are too coarse for shorter intervals.
enum { LOAD_INTERVAL_MS_MIN = 250 };

// The CPUs' idle times at one moment. Free it with arena_free.
struct load {
    struct arena arena;
    int64_t at_ns;
    idle_time_vec idle;
};

struct load load_read(void);

// Puts a figure "busy" before the interval's own, for each of the CPUs that are its units, and for their
// mean.
void load_add_rows(struct arena *arena, const struct load *before, const struct load *now,
                   const struct units *units, struct board_interval *interval);
