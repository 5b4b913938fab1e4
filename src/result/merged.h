// The parts of a result that serve merging. Each result says which rank it is, when it was measured and how
// its metrics were computed. A merged one says which files it is made of, and how each figure is spread over
// them. Its rows are the totals, then the least, mean and most values, then each file's own.
#pragma once

#include "result/row.h"

// A process's place in a parallel job.
struct rank {
    bool is_known;
    uint64_t number;
    uint64_t size;   // how many ranks the job has; 0 if not known
    const char *job; // the launcher's name for it, or NULL
};

// "rank 1 of 4"; NULL if it is not known.
const char *rank_text(struct arena *arena, const struct rank *rank);

// When measuring began and ended, in seconds since the epoch by the host's clock. Zeros if not known.
struct period {
    double from, to;
};

static inline bool period_is_known(struct period period)
{
    return period.from > 0;
}

// An event as a formula took it. It need not have a row, and need not equal the row that it has.
struct recipe_input {
    const char *event;
    double value;
    enum status status;
    enum merging merging;
    bool is_model_specific;
};

// What it takes to compute a metric again from other counts.
struct recipe {
    const char *steps; // see metrics/steps.h
    VEC(struct recipe_input) inputs;
    bool is_of_one_machine; // the formula takes the counts to be one machine's, as a frequency does
};

// The values that a figure has in the files.
struct spread {
    uint64_t files; // that have one; 0 if they are not alike, and the numbers are then NAN
    enum status status;
    double least, mean, most;
    const char *least_in, *most_in; // the files' scopes, or NULL
};

struct merged_file {
    const char *scope; // "HOST:RANK", or "HOST:FILE"; no other scope of the result has a colon
    const char *path;
    const char *host; // or NULL
    struct rank rank;
    const char *failure; // or NULL
};

struct merged_facts {
    VEC(struct merged_file) files;
    const char *lagging; // a file's scope, or NULL
};

double period_now(void);

// Whether a row of a merged result is one file's own.
bool merged_row_is_of_file(const struct row *row);

// Whether an event of that name may count something else on another CPU model. Times do not.
bool traits_are_model_specific(const struct traits *traits);

// Each writes or reads an optional member; see result/codec.h.
struct codec;
void merging_code(const struct codec *traits, enum merging *merging);
void recipe_code(const struct codec *row, const struct recipe **recipe);
void spread_code(const struct codec *row, const struct spread **spread);
void rank_code(const struct codec *parent, struct rank *rank);
void period_code(const struct codec *document, struct period *period);
void merged_facts_code(const struct codec *document, const struct merged_facts **facts);
