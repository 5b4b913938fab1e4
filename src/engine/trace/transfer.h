// Calls that go on until all their bytes are moved, but return the count so far when a signal wakes them: a
// write to a pipe, a receive with MSG_WAITALL and the like. This works out the calls that move the rest. They
// need no change to the tracee's memory, so a vector is moved one element at a time.
#pragma once

#include "engine/trace/registers.h"

struct transfer {
    const struct transfer_form *form; // NULL if the call is no such transfer
    int64_t timeout_ns;               // or 0
    bool progress_renews_timeout;
    bool defers_errors; // once it has moved a byte, an error and its SIGPIPE are left to the next call
};

struct piece {
    struct system_call call;
    uint64_t bytes; // 0 if nothing is left
};

// Both are for a thread that is stopped at the end of the call.
struct transfer transfer_of(pid_t tid, const struct system_call *call);
struct piece transfer_next(const struct transfer *transfer, pid_t tid, const struct system_call *call,
                           uint64_t done);
