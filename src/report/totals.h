// What --format=prometheus shows: a result's figures in base units, and under -I each count's total over all
// intervals so far. Its size is bounded: of the figures that no longer have a row, only the latest are kept.
#pragma once

#include "base/map.h"
#include "report/prometheus_names.h"

enum { STATUSES_WITH_VALUE = STATUS_NOT_COUNTED };

struct running_total {
    struct prometheus_name name; // no other total has its labels
    // Counts and estimates are summed apart. NAN for a status that it has not had.
    double values[STATUSES_WITH_VALUE];
    double uncounted_seconds; // the length of the intervals without a value; NAN unless it sums intervals
    enum status status;       // this and the rest are the latest row's
    double running_percent, noise_percent;
};

struct totals {
    struct arena arena;
    VEC(struct running_total) list;
    struct map by_labels;
    size_t most_rows;       // of any result
    double time, duration;  // of the latest interval, in seconds; 0 if there was none
    int64_t ended_us;       // likewise
    double missing_seconds; // that no interval covers, as in a log that rotation has cut
};

// The seconds from `earlier_end` to the start of the interval: negative if they overlap, NAN if it is none.
double totals_gap(double earlier_end, const struct result *result);

// `before` is zeroed for the first result, and is freed. Nothing of the result need outlast the call.
struct totals totals_add(struct totals before, const struct result *result);
