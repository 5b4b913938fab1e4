// The other forms in which an event is tried when the kernel refuses it as typed: under the PMU's own code,
// without exclude_guest, and in user space alone. Counting and sampling both go through them.
#pragma once

#include "event/event.h"
#include "perf/kernel.h"

struct fallback {
    const struct encoding *encoding;
    unsigned context; // the filters that were typed
    const struct opening *opening;
    bool user_space_is_useful; // the event says something with the kernel left out

    // Tries one form. It returns the fd, or minus the errno.
    int (*open)(const struct fallback *fallback, const struct attr *attr);
    void *owner;
};

// The fd, or minus the errno. `attr` starts as the form to try first, and is left as the one that the answer
// is for.
int fallback_open(const struct fallback *fallback, struct attr *attr);

// Whether `attr` leaves out the kernel although the event as typed does not.
bool fallback_left_out_kernel(const struct encoding *encoding, const struct attr *attr);

// Whether minus the errno of an open means that permission is lacking.
bool fallback_is_denial(int result);
