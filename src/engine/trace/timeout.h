// How long a system call was asked to wait, for those that fail with EINTR even when no handler runs.
#pragma once

#include "engine/trace/registers.h"

struct timeout {
    int64_t ns;  // 0 if it waits for ever
    long result; // of the call, once that has passed
};

// For a thread that is stopped in the call.
struct timeout timeout_of(pid_t tid, const struct system_call *call);
