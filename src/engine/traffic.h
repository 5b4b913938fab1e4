// read_bytes and written_bytes, from the kernel's account of each process (machine/io_account.h). A command's
// are those of the processes that xstat has reaped, and of those that still live. The account is looked at on
// each edge of an interval or a window, and a figure stands only if the looks at both its ends were whole.
#pragma once

#include "engine/engine.h"
#include "machine/io_account.h"

struct traffic_sum {
    struct io_bytes bytes;
    const char *obstacle; // why they are not known, or NULL
};

// What was kept over some time.
struct traffic_span {
    struct traffic_sum closed; // in the windows that have ended
    struct traffic_sum start;  // the look at which the last window began
    bool is_open;              // something has been kept since that look
};

// A zeroed one has had no look.
struct traffic {
    bool has_begun;
    enum status status;     // of a figure that has no obstacle
    const char *refusal;    // the reason, if that status has no value
    struct io_bytes reaped; // by xstat, before the command started
    struct traffic_sum last;
    struct traffic_span recent, total; // since the last take, and in the whole pass
};

bool traffic_is_wanted(const struct launch *launch);

// At each edge. The first comes before the command starts. It does nothing unless the plan has these figures.
void traffic_collect(struct traffic *traffic, const struct launch *launch, bool keep);

// Stores those of the launch's counters that are its own. `is_short`: the kernel has lost some processes.
void traffic_take(struct traffic *traffic, const struct launch *launch, struct arena *arena, bool whole_run,
                  bool is_short, struct measurement *measurement);
