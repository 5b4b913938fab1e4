// Arithmetic on doubles without linking libm, which would add a tenth to xstat's start-up.
#pragma once

#include <math.h>
#include <stdint.h>

#include "base/lazy.h"

#define MATH(function) LAZY("libm.so.6", function)

// As trunc does. From 2^53 on, every double is whole.
static inline double real_whole_part(double value)
{
    return fabs(value) < 0x1p53 ? (double)(int64_t)value : value;
}

static inline bool real_is_whole(double value)
{
    return real_whole_part(value) == value;
}
