// Whether a number was measured, and how. Readings, totals, figures and rows all carry a status, and one
// without a value is never shown as a number.
#pragma once

#include <assert.h>
#include <stdbool.h>

// From best to worst. Only the functions below may rely on the order.
enum status {
    STATUS_COUNTED,
    STATUS_SCALED,
    STATUS_SIMULATED,
    STATUS_NOT_COUNTED,
    STATUS_NOT_SUPPORTED,
    STATUS_DENIED,
};

static_assert(STATUS_COUNTED == 0, "zeroed readings and totals start at the best status");

static inline bool status_has_value(enum status status)
{
    return status < STATUS_NOT_COUNTED;
}

// The status of a number that is made from two others.
static inline enum status status_worse(enum status a, enum status b)
{
    return a > b ? a : b;
}
