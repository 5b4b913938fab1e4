// A figure is one quantity that xstat reports or judges: an event or a metric, in one unit. Here its value is
// worked out from a tally, as the sum of some counters or as a formula over such sums.
#pragma once

#include "result/result.h"
#include "tally/tally.h"

struct figure {
    double value;
    enum status status;
    unsigned context;
    double enabled, running, running_percent;
    unsigned places;
    bool lacks_kernel;           // some counter fell back to user space
    bool is_absent;              // none of its counters is in the unit
    const struct pmu *core_type; // the one core type that it is confined to, or NULL
};

// With `part`, only the counters on that PMU.
struct figure figure_of_counters(const struct tally *tally, size_t unit, const index_vec *counters,
                                 const struct pmu *part);
struct figure figure_of_metric(struct arena *arena, const struct tally *tally, size_t unit, size_t index,
                               const struct pmu *part, enum alarm *alarm);

// An event's value in the unit that formulas take it in.
double figure_value_in_formula(const struct event *event, double value);
