// Whether a number was measured, and how. Readings, totals and rows all carry one.
#pragma once

#include <stdbool.h>

// From best to worst: a sum takes the worst of its parts.
enum status {
    STATUS_COUNTED,
    STATUS_SCALED,
    STATUS_SIMULATED,
    STATUS_NOT_COUNTED,
    STATUS_NOT_SUPPORTED,
    STATUS_DENIED,
};

static inline bool status_has_value(enum status status)
{
    return status < STATUS_NOT_COUNTED;
}
