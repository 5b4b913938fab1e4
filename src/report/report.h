// A layout is one way to write results: text, -x, -j, or a --format. A report is one output in one layout,
// with the options and the terminal's abilities that shape it. Layouts only render: every number is the
// result's.
#pragma once

#include <jansson.h>
#include <stdio.h>

#include "judge/suite.h"
#include "report/order.h"
#include "report/totals.h"

struct report {
    FILE *out;
    const struct layout *layout;
    const char *separator; // of -x
    bool metric_only;
    bool is_topdown;      // text shows the tree, and opens only the branches over their thresholds
    bool grid_is_implied; // `metric_only` comes from --topdown, not from the user
    bool has_own_numbers; // the locale is worth loading: it is not C or C.UTF-8
    bool group_digits;
    bool is_verbose;
    bool run_table;    // --table
    bool clear_screen; // --interval-clear
    bool bare_summary; // --no-csv-summary
    bool is_endless;   // -r 0: a whole result for each run
    size_t columns;    // of the terminal; 0 for no limit
    bool is_terminal, colour, unicode;
    size_t results;       // how many have been written, which decides on headers
    size_t top_functions; // the N of --profile, or 0
    bool merges;          // --append, in a layout that is one document
    json_t *earlier;      // the document that it adds to, or NULL

    struct ordering ordering;
    char *grid_headings;  // of the last grid of --metric-only, from malloc; or NULL
    bool has_new_columns; // this result's differ from those, so it needs a heading

    struct timeline *timeline; // what a layout of one page has gathered, and not yet written; or NULL
    struct totals totals;      // what a snapshot shows
    const char *file_stem;     // tells a snapshot from those beside it, unless it has a name; or NULL
};

struct layout {
    const char *name;
    void (*write)(const struct report *report, const struct result *result);
    void (*write_comparison)(const struct report *report, const struct comparison *comparison); // or NULL
    void (*write_suite)(const struct report *report, const struct suite_verdict *suite);        // or NULL
    bool is_perf;    // it goes to stderr by default
    bool has_notes;  // it holds the notes and verdict itself
    bool can_stream; // it can be written for each interval
    bool needs_machine;
    bool is_one_page; // intervals and the runs of -r 0 wait in a timeline, for the whole result or the end
    bool omits_tasks; // of a result that has a total, it shows only that
    bool is_snapshot; // it shows all intervals so far, and so each write replaces the one before
    bool (*can_merge)(const json_t *earlier); // NULL unless its file is one document, which --append adds to
};

extern const struct layout layout_text, layout_perf_csv, layout_perf_json;
extern const struct layout layout_csv, layout_tsv, layout_json, layout_markdown, layout_github_benchmark,
    layout_bencher, layout_html, layout_prometheus;

// For --format; NULL if there is none of that name.
const struct layout *layout_find(const char *name);
const char *layout_names(struct arena *arena, const char *separator);

// Whether report_write would only add the result to the timeline.
bool report_defers(const struct report *report, const struct result *result);
void report_write(struct report *report, const struct result *result);

// Drops the timeline, if there is one.
void report_discard(struct report *report);

enum colour {
    COLOUR_OFF,
    COLOUR_BOLD,
    COLOUR_DIM,
    COLOUR_RED,
    COLOUR_GREEN,
    COLOUR_YELLOW,
    COLOUR_MAGENTA,
    COLOUR_CYAN
};

// The escape code, or "" without colour.
const char *report_colour(const struct report *report, enum colour colour);
