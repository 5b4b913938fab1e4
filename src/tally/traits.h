// What a figure is, taken from the event's encodings or the metric's definition. This is where a row gets its
// traits; the name that the user gave an event plays no part.
#pragma once

#include "arch/metric_definition.h"
#include "event/event.h"
#include "result/row.h"

struct traits traits_of_event(const struct event *event);
struct traits traits_of_metric(const struct metric_definition *definition);
