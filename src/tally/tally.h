// A tally is the readings of one run or interval, corrected for multiplexing and summed by unit: one total
// for each counter in each unit. A reading is what one counter gave in one place, that is, on one task or
// CPU.
#pragma once

#include "base/notes.h"
#include "tally/units.h"

struct total {
    double value;
    double enabled, running; // nanoseconds; time on another core type is in neither
    double unseen;           // the part of `enabled` in places where the counter never ran
    unsigned places;
    enum status status;
    bool elsewhere; // the task ran, but never on this counter's core type
};

struct tally {
    const struct plan *plan;
    const struct units *units;
    struct total *totals;         // by unit, then counter
    unsigned *contexts;           // by counter
    const struct tally *programs; // of a tally by process: the same, summed by name; else NULL

    const struct counter_readings *readings; // that it was made from; NULL in a mean
};

struct tally tally_make(struct arena *arena, const struct plan *plan, const struct units *units,
                        const struct counter_readings *readings, bool is_whole_run);

static inline struct total *tally_at(const struct tally *tally, size_t unit, size_t counter)
{
    return &tally->totals[unit * tally->plan->counters.count + counter];
}

// Makes `mean`, which covers `runs` runs, cover one more. A zeroed one covers none.
void tally_add_to_mean(struct arena *arena, struct tally *mean, size_t runs, const struct tally *run);

// Whether a task spent under 1% of its time on this core type, of the types that were counted.
bool tally_is_marginal(const struct tally *tally, const struct pmu *core_type);

// A metric of a core type that hardly ran, and its events, may give way only to metrics of one that did.
bool tally_has_metric_of_busy_type(const struct tally *tally);

// Says why groups that were opened counted nothing.
void tally_explain(const struct tally *tally, struct machine *machine, struct notes *notes);
