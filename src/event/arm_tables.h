// Arm's own tables. Its "data" repository lists each core's events in pmu/NAME.json, which cpus.json names.
// Its telemetry has a file for each core and revision, with events, metrics, their groups and a top-down
// tree.
#pragma once

#include "event/table_entry.h"
#include "event/table_index.h"

bool arm_is_repository(struct arena *arena, const char *root);

// What the files of a core are named, from the text of cpus.json; or NULL.
const char *arm_core_name(struct arena *arena, struct json_view index, uint64_t midr);

// The file for a core, or NULL.
const char *arm_events_file(struct arena *arena, const char *root, uint64_t midr);
const char *arm_telemetry_file(struct arena *arena, const char *root, uint64_t midr);

struct table_event arm_event(struct arena *arena, struct json_view name, const json_members *entry,
                             const char *core_type);
void arm_add_metrics(struct arena *arena, const struct table_index *index, const char *core_type,
                     metric_definition_vec *metrics);
