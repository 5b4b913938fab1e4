// How long a system call was asked to wait, for those that a signal without a handler ends or starts afresh.
#pragma once

#include "engine/trace/registers.h"

struct timeout {
    int64_t ns;  // 0 if it waits for ever
    long result; // of the call, once that has passed
};

// For a thread that is stopped in the call. False if that is not known, or not safe to start again.
bool timeout_of(pid_t tid, const struct system_call *call, struct timeout *timeout);
