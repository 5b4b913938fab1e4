// Divides inherited counters among the tasks that share them. Each *root*, a task that they were opened on,
// has a *family*: itself and all that descend from it. The kernel gives only a family's total, so a member's
// part of a period comes from one of these:
//
//   - the report at its exit, if its whole life lies in the period;
//   - counters of its own, which it is given at the first edge of an interval that it lives to see;
//   - what the others leave of the total, if it is the only one that is not known.
//
// Otherwise its share is unknown, and what it counted is in the breakdown's rest.
#pragma once

#include "perf/breakdown.h"
#include "perf/census.h"
#include "perf/counters.h"

struct lineage_request {
    struct counters *counters;
    struct census *census; // of the same tasks; or NULL
    enum task_division division;
    bool has_edges;    // counters are collected before the end too
    size_t tasks_kept; // as in struct roster
};

struct lineage *lineage_open(const struct lineage_request *request);
void lineage_close(struct lineage *lineage);

// Call as a run starts, before counters_begin.
void lineage_begin(struct lineage *lineage);

// Reads the census and the reports of exits, which must be done before their rings fill.
void lineage_update(struct lineage *lineage);

// In place of counters_collect.
bool lineage_collect(struct lineage *lineage, bool keep, struct error *error);

// Divides the readings that counters_take has just given. It withdraws any that the kernel may have mixed up.
// NULL for a whole run of which tasks were forgotten.
const struct breakdown *lineage_take(struct lineage *lineage, struct arena *arena, bool whole_run,
                                     struct counter_readings *readings);
