// What a tracee's file descriptor is, as far as that decides how long a call on it waits.
#pragma once

#include <sys/types.h>

#include "base/arena.h"

enum descriptor_kind {
    DESCRIPTOR_UNKNOWN, // it could not be examined
    DESCRIPTOR_OTHER,
    DESCRIPTOR_FILE,
    DESCRIPTOR_PIPE,
    DESCRIPTOR_TERMINAL,
    DESCRIPTOR_ENDLESS, // /dev/zero or /dev/urandom
    DESCRIPTOR_STREAM,  // a socket
    DESCRIPTOR_PACKETS, // any other socket
};

struct descriptor {
    enum descriptor_kind kind;
    bool blocks;
    bool has_error;              // a socket's, which the next call on it will get
    bool is_local;               // a Unix socket
    int64_t receive_ns, send_ns; // its timeouts, or 0
};

// `fd` is as it stands in a call's arguments.
struct descriptor descriptor_of(pid_t tid, uint64_t fd);
