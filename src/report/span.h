// Consecutive values drawn as one, which is how a picture of any number of them keeps a bounded size.
#pragma once

#include <math.h>
#include <sys/param.h>

#include "base/arena.h"

// A zeroed span has no value, and is drawn as a gap.
struct span {
    size_t count;
    double mean, low, high;
};

static inline struct span span_join(struct span a, struct span b)
{
    if (!a.count || !b.count)
        return a.count ? a : b;
    const size_t count = a.count + b.count;
    return (struct span){count, a.mean + (b.mean - a.mean) * (double)b.count / (double)count,
                         MIN(a.low, b.low), MAX(a.high, b.high)};
}

// NAN is no value.
static inline struct span span_with(struct span span, double value)
{
    return isfinite(value) ? span_join(span, (struct span){1, value, value, value}) : span;
}

// Of the values from `first` to before `end`.
static inline struct span span_of(const double_vec *values, size_t first, size_t end)
{
    struct span span = {0};
    for (size_t i = first; i < end; i++)
        span = span_with(span, values->items[i]);
    return span;
}

// From 0 to 1; the middle if the span has no width.
static inline double span_position(struct span span, double value)
{
    const double position = span.high > span.low ? (value - span.low) / (span.high - span.low) : 0.5;
    return position > 0 ? MIN(position, 1) : 0;
}
