// What the two halves of the lineage share: lineage.c follows the tasks, and lineage_take.c makes a breakdown
// of their sums.
#pragma once

#include "base/map.h"
#include "engine/divide/lineage.h"
#include "engine/divide/roster.h"

struct lineage {
    struct arena arena;
    struct divider_request request;
    const struct counters_request *opening;
    struct roster roster;
    struct exits *exits;        // or NULL
    struct map families;        // a root's id in a place, to its family
    struct reading *debts;      // by family, then column: of the intervals so far
    VEC(struct task *) young;   // born since the last edge, and not yet of age
    VEC(struct task *) counted; // those that have counters of their own
    uint64_t begun_ns, last_record_ns;
    int64_t look_at; // or 0
    bool has_hardware;
    bool has_lost;          // the census, since the last update
    bool has_strangers;     // births may have been missed
    bool has_explained;     // the rest of some interval
    bool has_grandchildren; // only their counters can be swapped
};

static inline size_t width_of(const struct lineage *lineage)
{
    return lineage->roster.columns.count;
}

static inline size_t family_at(const struct lineage *lineage, struct place place)
{
    return map_find(&lineage->families, &place.task, sizeof place.task);
}

// A second set of hardware counters may have to take turns with the first, and make estimates of the totals.
// Only intervals are worth that.
static inline bool counts_the_young(const struct lineage *lineage)
{
    const struct setup *setup = lineage->request.setup;
    return lineage_watches_births(setup) && (setup->has_edges || !lineage->has_hardware);
}

static inline bool has_reported(const struct lineage *lineage, const struct task *task)
{
    return task->columns_reported == width_of(lineage);
}

static inline bool is_still_needed(const struct task *task)
{
    return task->is_root || (task->family != NO_INDEX && !task->is_settled);
}

bool lineage_take(void *division, struct arena *arena, bool whole_run, struct measurement *measurement,
                  struct error *error);
