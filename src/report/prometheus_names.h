// A row in Prometheus' terms: the family that it belongs to, its base unit, and the labels that tell it from
// the others. Whatever the texts of a result are, the names are valid and pass promtool's rules.
#pragma once

#include "result/result.h"

// Families that describe the measurement. No row's family has one of these names.
#define FAMILY_UNCOUNTED "xstat_uncounted"
#define FAMILY_UNCOUNTED_SECONDS "xstat_uncounted_seconds_total"
#define FAMILY_RUNNING "xstat_running_ratio"
#define FAMILY_NOISE "xstat_noise_ratio"
#define FAMILY_START_TIME "xstat_start_time_seconds"
#define FAMILY_UPDATE_TIME "xstat_update_time_seconds"
#define FAMILY_INTERVAL "xstat_interval_seconds"
#define FAMILY_RUNS "xstat_runs"
#define FAMILY_FAILED "xstat_command_failed"

struct prometheus_name {
    const char *family;
    const char *labels; // as `a="b",c="d"`
    double to_base;     // the factor from the row's unit
    enum row_kind kind;
    bool is_counter;
};

struct prometheus_name prometheus_name_of(struct arena *arena, const struct result *result,
                                          const struct row *row);

// The labels that all of a result's samples have: its name, or else `name`, and those of --label. They never
// repeat one of a row's. Empty if there are none.
const char *prometheus_common_labels(struct arena *arena, const struct result *result, const char *name);
