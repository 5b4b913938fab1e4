// The mean of some numbers and their scatter around it, which both a row's noise and the statistics build on.
// Each function needs at least one value.
#pragma once

#include <stddef.h>

// Sums differences from the first value, so that equal values give exactly that value.
static inline double moments_mean(const double *values, size_t count)
{
    double sum = 0;
    for (size_t i = 1; i < count; i++)
        sum += values[i] - values[0];
    return values[0] + sum / (double)count;
}

static inline double moments_squared_deviations(const double *values, size_t count)
{
    const double mean = moments_mean(values, count);
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += (values[i] - mean) * (values[i] - mean);
    return sum;
}
