// The metrics that have one name and one meaning on every CPU, and top-down. Each is made from the formula
// that arch/ has for the core, so a hybrid CPU has one definition for each core type.
#pragma once

#include "arch/metric_definition.h"
#include "machine/pmu.h"

// Every common metric is there. One that the machine cannot measure has an `absence`.
metric_definition_vec common_metrics(struct machine *machine);

// Only the shares that the cores can measure.
metric_definition_vec common_topdown(struct machine *machine);

// The shares that are shown beside this PMU's top-down events when those are typed, as builtin_metrics are.
const struct metric_definition *common_anchored_topdown(struct machine *machine, struct pmu *pmu);

// Why the machine has no top-down level 1.
const char *common_topdown_absence(struct machine *machine);
