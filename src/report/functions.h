// The functions that account for a comparison's changes. People get the largest few and a line that sums the
// rest; JSON has them all.
#pragma once

#include "base/json_writer.h"
#include "report/report.h"

// Whether there is anything to show: comparison_find_functions has named a function on some side.
bool functions_have_changes(const struct comparison *comparison);

// How many to show: the N of --profile, or else a handful.
size_t functions_top(const struct report *report);

// "Where instructions changed (simulated)".
const char *functions_title(struct arena *arena, const struct comparison *comparison, size_t side);

// What the first `shown` functions leave of the total's change.
struct functions_rest {
    const char *label; // NULL if there is nothing
    double change;
};

struct functions_rest functions_rest_of(struct arena *arena, const struct function_changes *changes,
                                        size_t shown);

// Which stripped files keep the first `shown` functions from having names, and on which side; or NULL.
const char *functions_hint(struct arena *arena, const struct function_changes *changes, size_t shown);

// For each side that has any, these write an empty line, a heading and a table of at most `top` functions.
// The heading starts with `benchmark`, unless that is NULL.
void functions_write_text(const struct report *report, const struct comparison *comparison, size_t top,
                          const char *benchmark);
void functions_write_markdown(FILE *out, const struct comparison *comparison, size_t top,
                              const char *benchmark);

// The member "function_changes", unless no two sides have tables to compare.
void functions_write_json(struct json_writer *json, const struct comparison *comparison);
