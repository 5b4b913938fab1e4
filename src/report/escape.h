// Users' text, written so that it stays text in each kind of output.
#pragma once

#include <stdio.h>

#include "base/arena.h"

// Control characters and invalid UTF-8 become \xNN. The text itself is returned if it has none.
const char *escape_terminal(struct arena *arena, const char *text);
size_t escape_width(const char *text); // in characters

// Quoted as in RFC 4180 if it holds the separator, a quote or a newline.
void escape_csv_field(FILE *out, const char *text, const char *separator);

// Likewise, and with a leading apostrophe where a spreadsheet would take it for a formula.
void escape_csv_text(FILE *out, const char *text, const char *separator);
void escape_tsv_text(FILE *out, const char *text);
void escape_markdown(FILE *out, const char *text);
void escape_json(FILE *out, const char *text); // with its quotes; NULL is null
