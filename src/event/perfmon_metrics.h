// The main metric files of intel/perfmon, which hold the whole top-down tree. Their metrics get the names and
// groups that perf gives them: Frontend_Bound is tma_frontend_bound, of TopdownL1.
//
// Some need an event's retirement latency, which only sampling gives. Such a metric has no value under its
// own name. NAME_estimated, which takes its place in groups and in the tree, uses Intel's typical latency.
#pragma once

#include "event/table_entry.h"
#include "event/table_index.h"

// Adds each metric with its name, groups, unit and parent. `latencies` is the text of the file of typical
// ones, if there is one.
void perfmon_add_metrics(struct arena *arena, const struct table_index *index, const char *core_type,
                         struct json_view latencies, metric_definition_vec *metrics);

// Fills in the formula, the threshold and the description of a definition that is `untranslated`.
void perfmon_translate(struct arena *arena, struct metric_definition *definition);
