// An event, resolved: what the user sees as one row. It has one encoding, which is an attr on a PMU, for each
// PMU that counts it: one for each core type on a hybrid CPU, or for each instance of an uncore device.
#pragma once

#include <assert.h>

#include "arch/attr.h"
#include "event/modifiers.h"
#include "machine/pmu.h"

enum event_source {
    SOURCE_KERNEL,
    SOURCE_SYMBOL, // a breakpoint whose address is known only once the command is loaded
    SOURCE_ELAPSED,
    SOURCE_USER_TIME,
    SOURCE_SYSTEM_TIME,
    SOURCE_PEAK_MEMORY,
    SOURCE_LARGEST_PROCESS,
    SOURCE_READ_BYTES,
    SOURCE_WRITTEN_BYTES,
    SOURCE_SYSCALLS,
    SOURCE_ALLOCATIONS,
    SOURCE_ALLOCATED_BYTES,
    SOURCE_CONSTANT, // a fact about the machine, such as num_cpus
    SOURCE_SENSOR,
};

static inline bool source_is_perf_event(enum event_source source)
{
    return source == SOURCE_KERNEL || source == SOURCE_SYMBOL;
}

static inline bool source_is_readout(enum event_source source)
{
    return source == SOURCE_CONSTANT || source == SOURCE_SENSOR;
}

// Whether its one value holds for every CPU, thread and core type.
static inline bool source_is_shared(enum event_source source)
{
    return source == SOURCE_ELAPSED || source_is_readout(source);
}

static inline bool source_is_memory(enum event_source source)
{
    return source == SOURCE_PEAK_MEMORY || source == SOURCE_LARGEST_PROCESS;
}

static inline bool source_is_io(enum event_source source)
{
    return source == SOURCE_READ_BYTES || source == SOURCE_WRITTEN_BYTES;
}

static inline bool source_is_heap(enum event_source source)
{
    return source == SOURCE_ALLOCATIONS || source == SOURCE_ALLOCATED_BYTES;
}

static inline bool source_needs_simulator(enum event_source source)
{
    return source == SOURCE_SYSCALLS || source_is_heap(source);
}

// Whether it is a tool event that adds up what the program does, as a counter would.
static inline bool source_is_tool_count(enum event_source source)
{
    return source_is_io(source) || source_needs_simulator(source);
}

// Why an event is in the list.
enum event_origin {
    ORIGIN_TYPED,
    ORIGIN_DEFAULT, // of the default set, or of -d
    ORIGIN_METRIC,  // a requested metric needs it
    ORIGIN_HIDDEN,  // likewise, but it gets no row
    ORIGIN_FOOTER,  // the times and peak memory that every report has
};

// Whether it is there for its own sake, and not for a metric or the footer.
static inline bool origin_is_selected(enum event_origin origin)
{
    return origin == ORIGIN_TYPED || origin == ORIGIN_DEFAULT;
}

// Whether it gets a row among the events.
static inline bool origin_has_row(enum event_origin origin)
{
    return origin_is_selected(origin) || origin == ORIGIN_METRIC;
}

struct encoding {
    struct pmu *pmu; // NULL for the kernel's fixed types, and for hardware that the machine lacks
    enum pmu_kind kind;
    struct attr attr;
    const char *label;              // perf's name for this PMU's share of the event
    const struct probe_site *probe; // or NULL

    // The PMU's own code for a generic event, for kernels that cannot take a PMU in its config.
    bool has_native;
    uint64_t native_config;
};

// The encoding's attr with the PMU's own code in place of the generic one. It must have `has_native`.
static inline struct attr encoding_native_attr(const struct encoding *encoding)
{
    assert(encoding->has_native && encoding->pmu);
    struct attr attr = encoding->attr;
    attr.type = encoding->pmu->type;
    attr.config[0] = encoding->native_config;
    return attr;
}

struct event {
    const char *name;      // as typed, or as name= gave it
    const char *unnamed;   // as typed, less its name=; NULL if it has none
    const char *stem;      // the name without its modifiers
    const char *id;        // what metrics know it by: "cycles", however that was spelled
    const char *metric_id; // a name for formulas, from metric-id=; or NULL
    enum event_source source;
    enum event_origin origin;
    struct modifiers modifiers;
    VEC(struct encoding) encodings; // at least one
    const struct symbol_site *symbol;
    const struct sensor *sensor;

    const char *unit;
    double scale;
    bool per_package, snapshot, per_core;
    uint64_t period; // for sampling; 0 if not given

    size_t group; // the typed group, or NO_INDEX
    const char *group_name;
    const char *cgroup;
    const char *filter;
    cpuset cpus;          // from cpu=; empty if it counts on all
    const char *cpu_list; // the same as text, or NULL
};

typedef VEC(struct event) event_vec;

// For keys: events can share a group or a ratio only if this is the same.
static inline const char *event_cpu_key(const struct event *event)
{
    return event && event->cpu_list ? event->cpu_list : "";
}

// Whether its encodings are the sites of a probe, which mean nothing apart.
static inline bool event_is_probe(const struct event *event)
{
    return event->encodings.items[0].probe != NULL;
}

// Whether xstat measures it without a counter.
static inline bool event_is_tool(const struct event *event)
{
    return !source_is_perf_event(event->source);
}
