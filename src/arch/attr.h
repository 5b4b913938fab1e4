// The part of a perf_event_attr that says what to count. How to count it (the task, the group, inheritance)
// is added when it is opened. An attr is plain data, so it can describe another machine's event.
#pragma once

#include "machine/format.h"

enum exclude_bit {
    EXCLUDE_USER = 1 << 0,
    EXCLUDE_KERNEL = 1 << 1,
    EXCLUDE_HV = 1 << 2,
    EXCLUDE_GUEST = 1 << 3,
    EXCLUDE_HOST = 1 << 4,
    EXCLUDE_IDLE = 1 << 5,
    EXCLUDE_PRIVILEGE = EXCLUDE_USER | EXCLUDE_KERNEL | EXCLUDE_HV,
};

// From PRECISE_EXACT on, a sample is to have the address of the very instruction.
enum { PRECISE_EXACT = 2, PRECISE_MAX = 3 };

// A breakpoint's address and length share the kernel's config1 and config2.
enum { BREAKPOINT_ADDRESS = 1, BREAKPOINT_LENGTH = 2 };

struct attr {
    uint32_t type;
    uint32_t breakpoint_access;
    uint64_t config[CONFIG_WORDS];
    unsigned exclude;
    unsigned precise;
    bool pinned, exclusive;
    bool stays_with_task; // the kernel must not swap inherited copies between tasks; it needs Linux 6.12
};
