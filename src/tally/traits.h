// What a figure is, taken from the event's encodings or the metric's definition. This is where a row gets its
// traits; the name that the user gave an event plays no part.
#pragma once

#include "arch/metric_definition.h"
#include "event/event.h"
#include "result/row.h"
#include "sched/plan.h"

struct traits traits_of_event(const struct event *event);
struct traits traits_of_metric(const struct metric_definition *definition);

// An event's traits with its merging, which depends on where these counters of it count.
struct traits traits_of_counters(const struct plan *plan, const struct event *event,
                                 const index_vec *counters);
