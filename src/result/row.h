// A row is one figure of a result, with everything that is known about it. Its key says which figure it is,
// its traits say what kind of thing that is, and its display holds what perf's layouts add. tally/ fills
// these in once; they are stored with the row, so no later stage has to guess from a name, a unit or a
// position.
#pragma once

#include "base/arena.h"
#include "result/status.h"

enum row_kind { ROW_EVENT, ROW_METRIC, ROW_FUNCTION };

// The scope of a row that covers the whole target, and the context of one that has no filter.
#define ROW_ALL "all"

// The scope of the counts that belong to no process or thread that has a value.
#define ROW_UNATTRIBUTED "[unattributed]"

// Rows of one result may have equal keys (-e cs,cs); row_ids tells those apart by their occurrence.
struct row_key {
    enum row_kind kind;
    const char *scope;
    const char *cgroup; // or NULL
    const char *file;   // of a function; else NULL
    const char *name;
    const char *context;
    const char
        *shared_name; // what name= called it, if `name` had to add to that to tell it from another; else NULL
};

// The figures that some stage looks for, whatever name= has called them.
enum identity {
    IDENTITY_OTHER,
    IDENTITY_WALL_TIME,
    IDENTITY_USER_TIME,
    IDENTITY_SYSTEM_TIME,
    IDENTITY_PEAK_MEMORY,
    IDENTITY_CPU_CLOCK, // task-clock or cpu-clock
    IDENTITY_INSTRUCTIONS,
    IDENTITY_CPUS_UTILIZED,
};

enum dimension {
    DIMENSION_NUMBER, // a count, a ratio, or anything in a unit that xstat does not convert
    DIMENSION_NANOSECONDS,
    DIMENSION_MILLISECONDS,
    DIMENSION_BYTES,
    DIMENSION_PER_SECOND,
    DIMENSION_PERCENT,
};

enum { TOPDOWN_LEVEL_MAX = 6 };

enum preference { PREFER_LOWER, PREFER_HIGHER, PREFER_NEITHER };

// How the values that several files have for one event make a total.
enum merging {
    MERGING_UNKNOWN, // a metric, or a row from before this was stored
    MERGING_SUM,
    MERGING_MOST, // elapsed time, and the largest process
    MERGING_HOST, // it counts all that happens on a host, so it adds only across hosts or times
    MERGING_PEAK, // peaks need not have come together
    MERGING_NONE, // a constant, or a level such as a temperature
};

struct traits {
    enum identity identity;
    enum dimension dimension;
    enum preference better;
    enum merging merging;
    unsigned topdown_level; // for a share of the pipeline's slots; else 0
    bool is_lost_slots;     // such a share that did no useful work
    bool depends_on_cpu;    // another CPU model would give another value for the same work
    bool is_at_once;        // a peak_memory of all processes together; an older one is the largest process's
    bool lacks_kernel;      // the kernel's side was asked for too, and denied
    bool is_level;          // an event that is read, such as a temperature, and does not add up over time
    bool is_inferred;       // the file had no traits, so these come from its names
};

// Why the row is in the result.
enum row_origin {
    ROW_IMPLIED,   // of the default set, needed by a metric, or a metric that came with its events
    ROW_REQUESTED, // named with -e, -M or the like
    ROW_FOOTER,    // the times and peak memory that every whole run has
};

// An event on several PMUs has a row for the total, then one for each PMU.
enum row_role { ROLE_WHOLE, ROLE_TOTAL, ROLE_PART };

enum alarm { ALARM_NONE, ALARM_GOOD, ALARM_LOW, ALARM_MEDIUM, ALARM_HIGH };

// How perf writes a metric.
enum notation {
    NOTATION_NAMED,   // "12.3 %  name"
    NOTATION_RATIO,   // "1.23  caption"
    NOTATION_PERCENT, // "1.23% caption"
    NOTATION_PLAIN,   // "1.234 caption"
    NOTATION_WHOLE,   // "123 caption"
    NOTATION_RATE,    // "1.234 K/sec"
};

struct display {
    const char *perf_id;   // the line's prefix: "CPU0", "S0", or ROW_ALL
    const char *perf_name; // with ":u" added on a fallback, and the PMU on a part
    const char *pmu;       // of a part; else NULL
    const char *caption;   // what follows a metric's value
    const char *parent;    // the metric that it breaks down in the top-down tree, or NULL
    enum row_role role;
    enum alarm alarm;
    enum notation notation;
    bool is_core_type;    // the parts are core types, not devices
    bool is_marginal;     // its core type, the row's scope, had under 1% of the time
    bool is_fractional;   // the event's scale is
    bool follows_event;   // a metric that stands beside the event row before it
    bool is_hidden;       // it has a place in the series, and is dropped before a result is made
    bool is_impossible;   // a top-down share that lost its value, because its counts contradict each other
    double places;        // how many counters were summed
    double tasks;         // how many processes or threads, where the rows are divided among them
    double run_time;      // nanoseconds on the PMU
    double share_percent; // of a part in its total
};

// Numbers that are absent or unknown are NAN.
struct row {
    struct row_key key;
    struct traits traits;
    enum row_origin origin;
    enum status status;
    const char *unit;
    const char
        *definition; // what a name stands for: a renamed event as typed, or a metric's formula; or NULL
    double value, noise_percent, running_percent;
    double_vec samples; // its value in each run; may be empty after one run, whose value is `value`
    uint64_t hits;      // of a function: the profile's samples in it; if simulated, its exact count
    double latency;     // of a function: the mean over its hits
    struct display display;

    const struct recipe *recipe; // of a metric that can be merged; else NULL. See result/merged.h
    const struct spread *spread; // of a total over several files; else NULL
};

typedef VEC(struct row) row_vec;

// Names are kept in arrays, not behind pointers, which the loader would have to relocate at every start.
typedef char enum_name[16];

extern const enum_name row_kind_names[ROW_FUNCTION + 1], status_names[STATUS_DENIED + 1];

// The dimension that a unit declares.
enum dimension dimension_of_unit(const char *unit);

// Whether it is wall time, user time, system time or peak memory.
bool identity_is_resource_usage(enum identity identity);

// A row's key and occurrence as bytes for a map. Equal ids in two runs or results are the same figure.
struct row_id {
    const void *bytes;
    size_t size;
};

// One for each row, and no two alike.
const struct row_id *row_ids(struct arena *arena, const row_vec *rows);

// Whether the id is that of some occurrence of the key.
bool row_id_has_key(struct row_id id, const struct row_key *key);

// A rate that nobody asked for, which only repeats its event and the clock.
bool row_is_implied_rate(const struct row *row);

// The row's value in each run.
double_vec row_samples(const struct row *row);

// The scope of a row as a part of a benchmark or a command: "parse", or "parse/CPU0".
const char *row_scope_within(struct arena *arena, const char *whole, const char *scope);

// "ipc:u": the name, and the context's modifiers if it has any.
const char *row_name_with_context(struct arena *arena, const struct row_key *key);

// "ipc:u", "cycles [S0]": enough to tell it from the result's other rows, and to name it in a limit.
const char *row_label(struct arena *arena, const struct row_key *key);
