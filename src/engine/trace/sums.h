// What all threads' counters counted within a function. A thread stops at each entry and return, so the cost
// of a stop is measured first, and taken out at the end.
#pragma once

#include "perf/counters.h"

// Stops with no instruction between them show what one stop adds to each counter.
enum { CALIBRATIONS = 31 };

struct sums {
    struct arena *arena;
    const struct counters_request *request;
    struct sum *items; // by counter
    size_t calibrations;
    uint64_t stops;
};

struct sums sums_new(struct arena *arena, const struct counters_request *request);

// These take what the counters have kept since they were last taken: a thread's calls, or one empty stop.
void sums_add(struct sums *sums, struct counters *counters);
void sums_add_calibration(struct sums *sums, struct counters *counters);

// Stores the sums, less the cost of the stops.
void sums_take(struct sums *sums, struct counter_readings *readings);
