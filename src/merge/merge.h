// Merges the results of a job's ranks, or of several machines, into one. Files are added one at a time, and
// only their numbers are kept, so time and memory are linear in the rows. result/merged.h describes the
// result.
#pragma once

#include "base/error.h"
#include "base/map.h"
#include "result/result.h"

// What goes into a total: an event's own value, or one input of a metric.
struct addend {
    double value;
    enum status status;
};

// One row of one file.
struct entry {
    const struct row *like; // has its texts, and may be another file's
    size_t figure;
    const struct merge_file *file; // set once all files are in
    double value, noise_percent, running_percent, run_time, places, share_percent;
    enum status status;
    enum alarm alarm;
    const struct addend *addends;
};

struct merge_file {
    struct merged_file facts;
    struct period period;
    const char *coverage;
    VEC(struct entry) entries;
    bool repeats_host; // a file that ran longer counted the same host meanwhile
};

// The rows that have one id.
struct merge_figure {
    const struct row *first, *latest; // of the rows that entries are like
    bool follows_event;               // it stood beside the figure before it
    VEC(const struct entry *) entries;
};

struct merge_note {
    const char *text, *first_path;
    size_t files;
};

// Set `arena`, and leave the rest zero.
struct merger {
    struct arena *arena;
    struct result common; // the first file's, less what a later one has otherwise
    VEC(struct merge_file) files;
    string_vec empty_paths; // as a rank that was killed leaves them; the caller adds to it
    VEC(struct merge_figure) figures;
    VEC(struct merge_note) notes;
    struct map figure_places, note_places, fingerprints;
    VEC(struct arena) kept; // of the files that texts point into
    bool commands_differ, cpus_differ, has_means, has_functions;
};

// Takes over `arena`, which holds the result; `path` must last. False, naming the file, if it cannot be
// merged.
bool merger_add(struct merger *merger, const char *path, struct result *result, struct arena *arena,
                struct error *error);

// Needs one file at least. The result lasts until merger_free.
struct result merger_finish(struct merger *merger);
void merger_free(struct merger *merger);
