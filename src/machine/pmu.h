// The PMUs (performance monitoring units) under /sys/bus/event_source/devices. A PMU's formats are the fields
// of its config words, and its aliases are its named events. A hybrid CPU has one core PMU for each core
// type. Each PMU is read once, so a machine's PMUs can be compared by address.
#pragma once

#include "machine/format.h"
#include "machine/machine.h"

enum pmu_kind {
    PMU_CORE,     // counts in a CPU core, for a task or a CPU
    PMU_UNCORE,   // counts for a package or a device, read from one of `cpus`
    PMU_SOFTWARE, // has no counters to run out of: software, tracepoint, breakpoint, msr, …
};

struct pmu {
    const char *name;
    uint32_t type;
    enum pmu_kind kind;
    cpuset cpus; // empty if it serves every CPU

    // What has been read so far.
    string_vec alias_names;
    bool aliases_known;
    struct map format_index;
    VEC(struct format) formats;
};

// An entry of events/.
struct pmu_alias {
    const char *name;
    const char *terms;
    const char *unit;
    double scale;
    bool per_package;
    bool snapshot;
};

struct pmu *pmu_find(struct machine *machine, const char *name); // or NULL
pmu_vec pmu_all(struct machine *machine);
const pmu_vec *pmu_cores(struct machine *machine);

// The same machine as it is without its core PMUs, which is how a simulated command finds it.
struct machine *pmu_view_without_cores(const struct machine *machine);

// The PMU of that name; else its numbered instances ("imc" is uncore_imc_0, uncore_imc_1) or a glob's
// matches.
pmu_vec pmu_match(struct machine *machine, const char *pattern);

bool pmu_format(struct machine *machine, struct pmu *pmu, const char *field, struct format *format);
string_vec pmu_format_names(struct machine *machine, const struct pmu *pmu);
const string_vec *pmu_alias_names(struct machine *machine, struct pmu *pmu);
const char *pmu_alias_spelling(struct machine *machine, struct pmu *pmu, const char *name); // NULL if absent
bool pmu_alias(struct machine *machine, struct pmu *pmu, const char *name, struct pmu_alias *alias);
const char *pmu_attribute(struct machine *machine, const struct pmu *pmu, const char *path); // or NULL
