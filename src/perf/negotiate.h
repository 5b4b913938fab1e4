// Finds out what the kernel will count of a planned group, and in what form, by opening it in one place. What
// it accepts there is then opened unchanged in all the others.
#pragma once

#include "perf/failures.h"
#include "perf/kernel.h"
#include "sched/plan.h"

// What became of a counter when it was opened.
struct open_state {
    enum status status;
    unsigned context;
    struct attr attr;    // as the kernel took it
    bool left_to_rusage; // as in struct counter_readings
};

// Counters that the kernel accepted as one group, with their fds.
struct accepted_group {
    index_vec counters;
    int_vec fds;
};

typedef VEC(struct accepted_group) accepted_group_vec;

struct negotiator {
    struct arena *arena;
    struct machine *machine;
    const struct plan *plan;
    struct open_state *states; // by counter
    struct open_failures failures;
    struct notes *notes;
    bool has_rusage; // resource usage will cover just what the counters do
    bool is_divided; // among tasks, which a counter of user space can be, and resource usage cannot
};

// A weak group may come back in pieces. On failure the caller still closes what `accepted` holds.
bool negotiate_group(struct negotiator *negotiator, const struct group *group, struct opening opening,
                     accepted_group_vec *accepted, struct error *error);

// Describes a failure to open that no fallback can help. `fds_needed` may be 0 if unknown.
bool negotiate_fatal(const struct attr *attr, const char *name, int failure, size_t fds_needed,
                     struct error *error);

// Gives an open event its --filter, if it has one.
bool negotiate_filter(int fd, const struct event *event, struct error *error);
