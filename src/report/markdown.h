// The pieces that Markdown's reports share. Each escapes its text.
#pragma once

#include "report/report.h"

void markdown_write_cell(FILE *out, const char *text);
void markdown_write_title(FILE *out, const char *title);    // after an empty line
void markdown_write_paragraph(FILE *out, const char *text); // and ends the line
void markdown_write_notes(FILE *out, const string_vec *notes);

void markdown_write_suite(const struct report *report, const struct suite_verdict *suite);
