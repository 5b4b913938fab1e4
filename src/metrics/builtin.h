// The metrics that hold on any CPU that has their events, such as instructions per cycle and the miss rates.
// Each has an anchor: the event beside which it is shown without being asked for.
#pragma once

#include "arch/metric_definition.h"

// Where entries share a name and an anchor, the first whose events are all there is shown.
extern const struct metric_definition builtin_metrics[];

// It stands beside cycles when GHz cannot, as for cycles:u with a clock that includes the kernel. JMH reads
// only the lines that have a metric.
extern const struct metric_definition builtin_cpi;

// These serve any event, which is their operand `event`, and whose name goes before theirs.
extern const struct metric_definition builtin_rate, builtin_per_call;
