// The figures of a run's intervals, or of the runs of -r 0, kept for a layout that is written only at the
// end. Its size is bounded: when its slots are full, each two become one, and figures past a limit are only
// counted.
#pragma once

#include "base/notes.h"
#include "report/span.h"
#include "result/result.h"

enum { TIMELINE_SLOTS = 256, TIMELINE_FIGURES = 128 };

struct timeline_figure {
    const char *label, *unit;
    enum dimension dimension;
    enum status status;  // the worst of its values
    enum status absence; // the status when it last had no value
    struct span *slots;
};

struct timeline {
    struct arena arena;
    struct map by_id;
    VEC(struct timeline_figure) figures;
    size_t left_out;             // the most figures of one result that found no room
    size_t results, per_slot;    // how many results there were, and how many share a slot
    bool is_of_runs;             // else of intervals
    double first;                // the first interval's end in seconds, or the first run's number
    double ends[TIMELINE_SLOTS]; // likewise, of each slot's last
    struct notes notes;
    struct result header; // what was measured, with the notes and no rows
};

// `timeline` is NULL for the first result. A figure is followed from when it is first among the `shown` rows.
// Nothing of the result need outlast the call.
struct timeline *timeline_add(struct timeline *timeline, const struct result *result, const row_vec *shown);
size_t timeline_slots(const struct timeline *timeline);
void timeline_free(struct timeline *timeline); // NULL is allowed
