// Pieces of text for a person at a terminal: notes, verdicts, wrapped lines and bars. The text layout is
// built from them, and the other layouts use them for the remarks that they send to stderr.
#pragma once

#include "report/report.h"

enum colour text_verdict_colour(enum verdict verdict);

// The limits' verdicts, for the layouts that do not hold them.
void text_write_findings(const struct report *report, const struct comparison *comparison);

// Writes text that starts in column `indent`, breaking it between words to fit a terminal, and ends the line.
void text_write_wrapped(const struct report *report, const char *text, size_t indent);
void text_write_notes(const struct report *report, const string_vec *notes);

// A bar `width` characters wide, filled to a share from 0 to 1.
void text_write_bar(const struct report *report, double share, int width);
