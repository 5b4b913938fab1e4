// The tally of a breakdown, whose units are processes or threads. They are known only once they have run.
#pragma once

#include "perf/breakdown.h"
#include "tally/tally.h"

// As tally_make. `breakdown` may be NULL, if nothing could be divided.
struct tally tasks_tally(struct arena *arena, const struct plan *plan, struct aggregation aggregation,
                         const struct counter_readings *readings, const struct breakdown *breakdown,
                         bool is_whole_run);

// A copy that needs nothing of the run's but its plan.
void tasks_copy(struct arena *arena, struct tally *copy, const struct tally *run);

// Gives `mean`, a copy that covers `runs` runs, the units of `run` too, and returns `run` in those units.
// Where either lacked a unit, that has zeros.
struct tally tasks_align(struct arena *arena, struct arena *scratch, struct tally *mean, size_t runs,
                         const struct tally *run);
