// Every event name that a machine has, for --list and for suggestions. Building it reads every PMU, table and
// tracepoint and loads libpfm4, so a plain count must not need it.
#pragma once

#include "event/resolve.h"

struct catalog_entry {
    const char *name;
    const char *kind; // hardware, cache, software, tool, pmu, hwmon, table, libpfm4, tracepoint, metric
    const char *pmu;  // or NULL
    const char *synonym;
    const char *description;
    const char *definition; // an alias's terms or a metric's formula, or NULL
    const char *groups;     // of a metric
    bool unavailable;       // it needs a PMU that the machine lacks
};

typedef VEC(struct catalog_entry) catalog;

bool catalog_add_events(struct resolver *resolver, catalog *entries, struct error *error);

// The known name nearest to a mistyped one, or NULL.
const char *catalog_nearest(struct resolver *resolver, const char *name);
