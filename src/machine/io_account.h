// The kernel's count of the bytes that have passed through read, write and their relatives: rchar and wchar
// in /proc/PID/io. A process's count takes in that of each child that it reaps.
#pragma once

#include <sys/types.h>

#include "base/arena.h"

struct io_bytes {
    uint64_t read, written;
};

// With its threads. False, with errno, if it is gone, or is a zombie or another user's and we are not root.
bool io_account_of(pid_t pid, struct io_bytes *bytes);

// Of all the children that xstat has reaped, whoever they ran as. xstat must have one thread. False, with
// errno, on failure; that is ENOENT if the kernel keeps no such count.
bool io_account_of_reaped(struct io_bytes *bytes);

static inline struct io_bytes io_bytes_plus(struct io_bytes a, struct io_bytes b)
{
    return (struct io_bytes){a.read + b.read, a.written + b.written};
}

// It stops at 0.
static inline struct io_bytes io_bytes_minus(struct io_bytes a, struct io_bytes b)
{
    return (struct io_bytes){a.read > b.read ? a.read - b.read : 0,
                             a.written > b.written ? a.written - b.written : 0};
}
