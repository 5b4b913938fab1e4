// The software events that the kernel also keeps in each process's resource usage. Any user may read that,
// in any sandbox, so it stands in for a counter that is refused or that would leave out the kernel's side.
#pragma once

#include <linux/perf_event.h>

#include "arch/attr.h"

enum accounted {
    ACCOUNTED_NOT,
    ACCOUNTED_CPU_TIME,
    ACCOUNTED_FAULTS,
    ACCOUNTED_MINOR_FAULTS,
    ACCOUNTED_MAJOR_FAULTS,
    ACCOUNTED_SWITCHES,
};

static inline enum accounted accounted_as(const struct attr *attr)
{
    if (attr->type != PERF_TYPE_SOFTWARE)
        return ACCOUNTED_NOT;
    switch (attr->config[0]) {
    case PERF_COUNT_SW_CPU_CLOCK:
    case PERF_COUNT_SW_TASK_CLOCK:
        return ACCOUNTED_CPU_TIME;
    case PERF_COUNT_SW_PAGE_FAULTS:
        return ACCOUNTED_FAULTS;
    case PERF_COUNT_SW_PAGE_FAULTS_MIN:
        return ACCOUNTED_MINOR_FAULTS;
    case PERF_COUNT_SW_PAGE_FAULTS_MAJ:
        return ACCOUNTED_MAJOR_FAULTS;
    case PERF_COUNT_SW_CONTEXT_SWITCHES:
        return ACCOUNTED_SWITCHES;
    default:
        return ACCOUNTED_NOT;
    }
}
