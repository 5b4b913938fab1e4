// The parts of the text layout.
#pragma once

#include "report/report.h"

void text_write_rows(const struct report *report, const struct result *result);
void text_write_footer(const struct report *report, const struct result *result);
void text_write_profile(const struct report *report, const struct result *result);
void text_write_comparison(const struct report *report, const struct comparison *comparison);

// The limits' verdicts, for the layouts that do not hold them.
void text_write_findings(const struct report *report, const struct comparison *comparison);

// Writes text that starts in column `indent`, breaking it between words to fit a terminal, and ends the line.
void text_write_wrapped(const struct report *report, const char *text, size_t indent);
void text_write_notes(const struct report *report, const string_vec *notes);

// A bar `width` characters wide, filled to a share from 0 to 1.
void text_write_bar(const struct report *report, double share, int width);
