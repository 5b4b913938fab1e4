// A comparison in words, for the layouts that people read. Text, Markdown and JSON's messages share these
// phrases, so they all say the same.
#pragma once

#include "judge/comparison.h"

// "task-clock: +5.2% (+4.1% to +6.3%) is above the limit of +2%".
const char *finding_sentence(struct arena *arena, const struct comparison *comparison,
                             const struct finding *finding);

// What must be said loudly beside a finding, whatever its verdict; or NULL.
const char *finding_warning(struct arena *arena, const struct finding *finding);
const char *verdict_heading(enum verdict verdict);

// "+5.2% (+4.1% to +6.3%)".
const char *change_phrase(struct arena *arena, struct interval change);

// "instructions (simulated)".
const char *figure_title(struct arena *arena, const struct compared_figure *figure);

// "(10 runs)", with any labels of the side.
const char *side_remark(struct arena *arena, const struct side *side, const char *runs_word);

// "12.3 ms +- 1.2%".
const char *measure_phrase(struct arena *arena, const struct measure *measure, const char *plus_minus);

// Whether a figure earns a line: it has a value other than 0, or somebody asked for it.
bool figure_is_worth_showing(const struct comparison *comparison, const struct compared_figure *figure);

// The notes of every side that was just measured, each once, after what the reader of a verdict must know:
// the default limits, commands that differ, and runs far from the rest.
string_vec comparison_notes(struct arena *arena, const struct comparison *comparison);
