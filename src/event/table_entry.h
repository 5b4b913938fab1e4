// Turns one entry of a vendor's JSON table into an event or a metric. An event's keys (EventCode, UMask, …)
// become terms, so that it is encoded just as a sysfs alias is.
#pragma once

#include "arch/metric_definition.h"
#include "base/json_view.h"
#include "machine/pmu.h"

struct table_event {
    struct pmu_alias alias; // its terms are NULL if the entry does not give them
    const char *pmu;        // a pattern for pmu_match; NULL for the CPU's cores
    const char *description;
};

// These copy what they need out of the entry, which may be both an event and a metric. `core_type` is the
// file's.
bool table_entry_to_event(struct machine *machine, const json_members *entry, const char *core_type,
                          struct table_event *event, struct error *error);
bool table_entry_add_metrics(struct machine *machine, const json_members *entry, const char *core_type,
                             metric_definition_vec *metrics, struct error *error);

pmu_vec table_event_pmus(struct machine *machine, const struct table_event *event);
