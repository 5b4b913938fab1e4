// What every layout renders.
#pragma once

#include "tally/units.h"

enum row_kind { ROW_EVENT, ROW_METRIC, ROW_FUNCTION };

// An event on several PMUs has a row for the total, then one for each PMU.
enum row_role { ROLE_WHOLE, ROLE_TOTAL, ROLE_PART };

enum alarm { ALARM_NONE, ALARM_GOOD, ALARM_LOW, ALARM_MEDIUM, ALARM_HIGH };

struct function_details {
    const char *file;
    uint64_t samples;
    double latency; // NAN if not sampled
};

// Numbers that are absent are NAN.
struct row {
    // The columns of xstat's own layouts.
    enum row_kind kind;
    enum status status;
    const char *scope, *cgroup, *name, *context, *unit;
    double value, noise_percent, running_percent;
    double_vec samples; // its value in each run; empty after one run, whose value is `value`

    // What the other layouts need.
    enum row_role role;
    enum alarm alarm;
    enum event_origin origin;
    unsigned places;       // how many counters were summed
    bool is_core_type;     // the parts are core types, not devices
    bool is_fractional;    // the event's scale is
    bool follows_event;    // a metric that stands beside the event row before it
    bool is_requested;     // a metric that was asked for
    bool is_hidden;        // it keeps its place among the runs' rows, but is not shown
    const char *unit_id;   // perf's id: "CPU0", "S0"
    const char *perf_name; // perf's name: ":u" added on a fallback, the PMU added on a part
    const char *pmu;       // of a part
    double run_time, share_percent;
    const struct metric_definition *definition;
    const struct function_details *function;
};

typedef VEC(struct row) row_vec;

struct machine_facts {
    const char *architecture, *kernel, *cpu_model, *cpu_id;
    size_t cpus;
    const char *simulator; // NULL if the counts are real
};

struct profile_facts {
    const char *event;
    uint64_t samples;
    unsigned precision;
    bool has_latency;
};

struct label {
    const char *key, *value;
};

typedef VEC(struct label) label_vec;

struct result {
    int64_t started;  // when measuring began, in seconds since the epoch; 0 if not known
    const char *host; // or NULL
    label_vec labels;
    string_vec command;
    const char *title;    // what was counted, in perf's words
    const char *within;   // --within's function, or NULL
    const char *coverage; // whose activity was counted, and which part of it
    string_vec options;   // those that chose the figures, for --baseline to repeat
    string_vec named;     // the events that -e named
    struct machine_facts machine;
    struct aggregation aggregation;
    const string_vec *notes;
    row_vec rows;
    size_t runs;
    double time;                         // the end of an interval in seconds; NAN for a whole run
    bool is_summary;                     // it follows intervals
    const struct profile_facts *profile; // or NULL
};

const char *status_name(enum status status);
const char *row_kind_name(enum row_kind kind);

// The row's value in each run.
double_vec row_samples(const struct row *row);

// "ipc:u", "cycles [S0]": enough to tell it from the result's other rows, and to name it in a limit.
const char *row_label(struct arena *arena, const struct row *row);

const struct row *result_find_event(const struct result *result, const char *name); // or NULL

// False if -e named events and not one of them has a value.
bool result_counted_anything(const struct result *result);
