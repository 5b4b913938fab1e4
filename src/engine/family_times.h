// The CPU times of running processes together with their descendants. A child's times join its parent's when
// it is reaped, so two sums differ by what the family used between them, unless a member took its times
// elsewhere.
#pragma once

#include "machine/process.h"

// A zeroed one is ready for the first sum.
struct family_times {
    struct arena arena;
    int_vec members; // at the last sum
};

// False if the sum cannot be set against the last one.
bool family_times_add(struct family_times *last, const int_vec *roots, struct cpu_times *times);
void family_times_free(struct family_times *last);
