// A history in words and in small pictures, which all layouts share; and its part of each layout.
#pragma once

#include "base/json_writer.h"
#include "base/notes.h"
#include "judge/history.h"
#include "report/report.h"
#include "report/span.h"

// "b.json (commit=3f2a9c1)".
const char *history_result_name(struct arena *arena, const struct history *history, size_t result);

// "12 results, from a.json to l.json".
const char *history_phrase(struct arena *arena, const struct history *history);

bool trend_is_worth_showing(const struct comparison *comparison, const struct compared_figure *figure);

// The centre in each result, or NAN.
double_vec trend_values(struct arena *arena, const struct history *history, const struct trend *trend);

// At most `width` characters, from the lowest value to the highest. "" for a figure without a trend.
const char *trend_sparkline(struct arena *arena, const struct comparison *comparison,
                            const struct compared_figure *figure, size_t width, bool unicode);

// For one cell: "+5.2% at b.json (commit=3f2a9c1), and 2 smaller steps", or "no clear step". "" without a
// trend.
const char *trend_phrase(struct arena *arena, const struct comparison *comparison,
                         const struct compared_figure *figure);

// "1.2 M to 1.3 M", with the digits that it takes to tell them apart.
const char *trend_range(struct arena *arena, const struct comparison *comparison,
                        const struct compared_figure *figure);
struct number range_end(struct span range, double end, enum dimension dimension);

// Those that a person is shown: the largest few, in the order of the results.
step_vec trend_main_steps(struct arena *arena, const struct trend *trend);

// "no clear step", or "and 2 smaller steps" after the main ones; else NULL.
const char *trend_other_steps(struct arena *arena, const struct trend *trend);

// "+5.2% at b.json (commit=3f2a9c1)".
const char *step_phrase(struct arena *arena, const struct history *history, const struct step *step);

// Each of these does nothing for a comparison without a history.
void history_note_gaps(struct notes *notes, const struct comparison *comparison);
void history_write_text(const struct report *report, const struct comparison *comparison);
void history_write_markdown(FILE *out, const struct comparison *comparison);
void history_write_json(struct json_writer *json, const struct comparison *comparison);
void history_add_rows(struct arena *arena, row_vec *rows, const struct comparison *comparison);
