// A suite's verdict in words, which the layouts for people share.
#pragma once

#include "judge/suite.h"

enum suite_column {
    SUITE_VERDICT,
    SUITE_NAME,
    SUITE_FIGURE,
    SUITE_OLD,
    SUITE_NEW,
    SUITE_CHANGE,
    SUITE_LIMIT,
    SUITE_TREND,
    SUITE_COLUMNS
};

// An empty cell is "".
struct suite_row {
    const char *cells[SUITE_COLUMNS];
};

struct suite_row suite_row_of(struct arena *arena, const struct suite_entry *entry);

// NULL for a column that says nothing. A figure that all rows share is in the title.
struct suite_row suite_headings(struct arena *arena, const struct suite_verdict *suite);

// "bench.yaml against origin/main (3f2a9c1), by instructions".
const char *suite_title(struct arena *arena, const struct suite_verdict *suite);

// "10 benchmarks: 1 broken, 1 new, 8 unchanged", of those in the ranking from `first` on.
const char *suite_count_phrase(struct arena *arena, const struct suite_verdict *suite, size_t first);

// What its row does not say: why it failed, its other limits that do not hold, and warnings. A sentence may
// have further lines, which quote a program.
string_vec suite_entry_sentences(struct arena *arena, const struct suite_entry *entry);

bool suite_entry_shows_functions(const struct suite_entry *entry);

// Each note once; one that is not of all benchmarks starts with their names. At most `most`, and a count of
// the rest.
string_vec suite_notes(struct arena *arena, const struct suite_verdict *suite, size_t most);
