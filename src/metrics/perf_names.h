// The general metrics of today's perf that xstat has under another name or not at all, so that its -M
// arguments work. The rest of its groups Default to Default4 are among builtin_metrics.
#pragma once

#include "arch/metric_definition.h"

metric_definition_vec perf_names_metrics(struct arena *arena);
