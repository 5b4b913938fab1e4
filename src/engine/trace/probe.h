// A probe is the counter of one calls: or mem:NAME event. It is a hardware breakpoint on each thread, opened
// as a perf event so that the kernel counts the hits without stopping the thread, and summed over all
// threads.
#pragma once

#include "engine/trace/image.h"
#include "perf/counters.h"

struct probe {
    const struct counters_request *request;
    size_t counter;
    bool is_window; // it is --within's function, which has its own breakpoints
    bool was_placed;
    const char *blind_in;  // a program in which its function could not be found; or NULL
    const char *hidden_in; // one that may have a nameless copy of it; or NULL
    const char *untraced;  // one that was let go, to keep its privilege; or NULL
    int failure;
    struct reading total;
    uint64_t reentries, branches; // arrivals that were no new call; at branches that may have led to one
};

// One breakpoint.
struct placed_probe {
    uint64_t address;
    const struct symbol_site *site;
    int fd;
};

// One probe on one thread. A zeroed one has no breakpoints.
struct placement {
    size_t count;
    struct placed_probe items[BREAKPOINTS_MAX];
};

// Brings the thread's breakpoints in line with the binding; the thread may be running. It fails when xstat
// runs out of something; what the kernel refuses for other reasons is the probe's status.
bool probe_place(struct probe *probe, struct placement *placement, pid_t tid, const struct binding *binding,
                 struct error *error);

// Adds what they counted to the probe's total.
void probe_remove(struct probe *probe, struct placement *placement);

// Tries all on a task that has not started, so that one too many is refused before anything runs. If
// the kernel allows no breakpoints at all, that becomes each one's failure.
bool probes_fit(struct probe *probes, size_t count, pid_t tid, struct error *error);

void probe_take(const struct probe *probe, struct arena *arena, struct counter_readings *readings);
