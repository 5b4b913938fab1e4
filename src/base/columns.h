// How wide UTF-8 text is on a terminal, where a character takes none, one or two columns. The user's locale
// makes no difference.
#pragma once

#include "base/arena.h"

// Of the character at the start of the text, whose bytes go to `length`. -1 if it cannot be shown; the other
// functions give such a character one column.
int columns_at(const char *text, size_t *length);
size_t columns_of(const char *text);

// The spaces that fill the text up to `width`, for printf's "%*s".
int columns_padding(const char *text, int width);

// The longest start, and the longest end, that is no wider.
const char *columns_head(struct arena *arena, const char *text, size_t width);
const char *columns_tail(const char *text, size_t width);

// No wider, with `gap` in place of the middle.
const char *columns_shorten(struct arena *arena, const char *text, size_t width, const char *gap);
