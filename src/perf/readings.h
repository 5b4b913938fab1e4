// A reading is what one counter gave in one place, a CPU or a task, over a run or an interval: the raw count,
// and how long it was enabled and on the PMU. Every engine gives its counts in this form.
#pragma once

#include <sys/types.h>

#include "base/arena.h"
#include "result/status.h"

enum { ANY_CPU = -1, ANY_TASK = -1, OWN_TASK = 0 };

struct place {
    pid_t task;
    int cpu;
};

struct reading {
    uint64_t value, enabled, running;
};

struct counter_readings {
    enum status status;  // whether it could be opened; whether it ran is in the values
    unsigned context;    // what it really counts
    bool left_to_rusage; // the command's resource usage holds the figure, which the counter lacks or has part
                         // of
    bool is_divided;     // its places are the shares of a breakdown
    bool has_no_total;   // some share lacks counts, so only the others' are whole
    size_t count;
    const struct place *places;
    struct reading *values;
};

// A figure that no multiplexing touches, with no place.
void readings_set_single(struct arena *arena, struct counter_readings *readings, uint64_t value,
                         uint64_t run_time);

// Adds all its places, unscaled, to `sum`.
void readings_add_up(const struct counter_readings *readings, struct reading *sum);
