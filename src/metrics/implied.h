// The metrics that the events imply: those shown without being asked for, such as a rate beside a count. They
// use only events that are already in the list, and add none. Add the requested metrics first, so that none
// is shown twice.
#pragma once

#include "metrics/metric.h"

// Pairs events only within one context, cgroup and core type, in whatever order they stand.
// `calls` is the event that counts --within's function, by which every other is then divided; or NO_INDEX.
void implied_add(struct machine *machine, const event_vec *events, size_t calls, metric_vec *metrics);
