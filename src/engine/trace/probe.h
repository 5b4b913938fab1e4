// A probe is the counter of one calls: or mem:NAME event. It is a hardware breakpoint on each thread, opened
// as a perf event so that the kernel counts the hits without stopping the thread, and summed over all
// threads.
#pragma once

#include "perf/counters.h"

struct probe {
    const struct counters_request *request;
    size_t counter;
    bool is_window; // it is --within's function, which has its own breakpoints
    bool was_placed;
    int failure;
    struct reading total;
};

// A zeroed one is on no thread.
struct placed_probe {
    uint64_t address;
    int fd;
};

void probe_place(struct probe *probe, struct placed_probe *placed, pid_t tid, uint64_t address);

// Adds what it counted to the probe's total.
void probe_remove(struct probe *probe, struct placed_probe *placed);

// Tries all on a task that has not started, so that one too many is refused before anything runs.
bool probes_fit(const struct probe *probes, size_t count, pid_t tid, struct error *error);

bool probe_take(const struct probe *probe, struct arena *arena, struct counter_readings *readings,
                struct error *error);
