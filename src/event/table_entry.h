// Turns one entry of a vendor's JSON table into an event or a metric. An event's keys (EventCode, UMask, …)
// become terms, so that it is encoded just as a sysfs alias is.
#pragma once

#include <jansson.h>

#include "arch/metric_definition.h"
#include "machine/pmu.h"

struct table_event {
    struct pmu_alias alias; // its terms are NULL if the entry does not give them
    const char *pmu;        // a pattern for pmu_match; NULL for the CPU's cores
    const char *description;
};

// These copy what they need out of the entry.
bool table_entry_to_event(struct arena *arena, const json_t *entry, const char *core_type,
                          struct table_event *event, struct error *error);
bool table_entry_to_metric(struct arena *arena, const json_t *entry, struct metric_definition *metric,
                           struct error *error);

pmu_vec table_event_pmus(struct machine *machine, const struct table_event *event);
