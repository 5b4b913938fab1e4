// What each vendor's PMUs need beyond the generic interface, as one table of operations for each vendor. The
// vendor is chosen for each PMU from the machine's files, and every vendor is compiled on every host, so that
// a sysroot of any architecture works.
#pragma once

#include "arch/attr.h"
#include "arch/metric_definition.h"
#include "machine/pmu.h"

// A generic event under the vendor's own name and code. A table ends with an empty entry.
struct vendor_generic {
    const char *generic;
    const char *alias;
    uint64_t config;
};

// Only `owns` is required. Returned text is a reason or a remark for the user, or NULL for none.
struct vendor {
    bool (*owns)(struct machine *machine, struct pmu *pmu);

    // Events assumed to fit in a group where the kernel cannot be asked.
    unsigned counters;
    const struct vendor_generic *generics;
    const struct metric_definition *(*metrics)(struct machine *machine, struct pmu *pmu);

    unsigned ignored_filters; // exclude bits that the driver accepts and never reads
    bool checks_precision;    // the driver refuses a precise_ip that it cannot give
    bool has_no_count;        // the PMU only samples or traces
    unsigned period_step;     // what a sampling period must be a multiple of; or 0

    // How the hardware will depart from what the event asks for.
    const char *(*remark)(struct machine *machine, struct pmu *pmu, const struct attr *attr);

    // Why two events cannot share a group.
    const char *(*conflict)(const struct attr *a, const struct attr *b);

    // The metric that divides this event by another, whose attr is then stored in `divisor`.
    const struct metric_definition *(*ratio)(const struct attr *attr, struct attr *divisor);

    // Whether the event counts only in a group led by the one then stored in `leader`.
    bool (*needs_leader)(struct machine *machine, struct pmu *pmu, const struct attr *attr,
                         struct attr *leader);

    // Adapts an event for precise sampling, or says why it cannot be precise. `typed` holds the user's own
    // filters.
    const char *(*make_precise)(struct machine *machine, unsigned typed, struct attr *attr);

    // Whether this one event works only when it is sampled, and reads 0 as a counter.
    bool (*needs_sampling)(const struct attr *attr);

    // Whether the event's samples carry a latency.
    bool (*has_weights)(const struct attr *attr);
};

extern const struct vendor vendor_amd, vendor_arm, vendor_hisilicon, vendor_intel, vendor_power;
extern const struct vendor vendor_amd_ibs, vendor_s390, vendor_tracer;

// Never NULL: an unknown PMU, or none, has a vendor with no quirks.
const struct vendor *vendor_of(struct machine *machine, struct pmu *pmu);
