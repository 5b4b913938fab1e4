// Names, commands and labels come from users and from other people's files. These functions write them so
// that they stay text: no terminal, spreadsheet or Markdown renderer takes a part of one for an instruction.
#pragma once

#include <stdio.h>

#include "base/arena.h"

// Control characters and invalid UTF-8 become \xNN. The text itself is returned if it has none.
const char *escape_terminal(struct arena *arena, const char *text);

// Quoted as in RFC 4180 if it holds the separator, a quote or a newline.
void escape_csv_field(FILE *out, const char *text, const char *separator);

// Likewise, and with a leading apostrophe where a spreadsheet would take it for a formula.
void escape_csv_text(FILE *out, const char *text, const char *separator);

// A cell of --format=csv or tsv. NULL is an empty one.
void escape_cell(FILE *out, const char *text, bool is_tsv);
void escape_markdown(FILE *out, const char *text);

// A label's value, without its quotes.
const char *escape_prometheus(struct arena *arena, const char *text);
