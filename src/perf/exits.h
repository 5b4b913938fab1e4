// The counts that tasks report as they exit. A task that inherited a counter with `inherit_stat` writes its
// own count to the ring of the original. A ring takes one writer at a time, and the kernel serialises only
// those of one counter, so each has a ring to itself.
#pragma once

#include "perf/counters.h"

struct exit_report {
    pid_t process, id;
    uint64_t time;
    const struct opened *counter;
    struct reading reading;
};

typedef VEC(struct exit_report) exit_report_vec;

// Whether this kernel delivers them. Most from Linux 5.13 to 6.18 write none, and 7.3 refuses the ring.
// It forks a child to find out.
bool exits_are_reported(void);

// Whether a user may lock enough memory for that many rings.
bool exits_have_room(size_t rings);

// The counters must have been opened with `reports_exits`. One that gets no ring reports nothing.
struct exits *exits_open(struct arena *arena, const opened_vec *counters);
void exits_close(struct exits *exits);

// The reports since the last call, until the next.
const exit_report_vec *exits_read(struct exits *exits);

// Whether the kernel may swap the counters of two tasks, as Linux does before 6.12. It then swaps their
// values back by their places in two lists, which multiplexing puts in different orders.
bool exits_may_mix_counters(const struct exits *exits);
