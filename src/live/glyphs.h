// Names, numbers and histories as text of a known width on the screen. With `unicode`, LC_CTYPE must be
// UTF-8; without it, all that comes back is ASCII.
#pragma once

#include "base/number.h"
#include "live/board.h"

enum { GLYPHS_NUMBER_WIDTH = 7 };

// Whatever would not show as itself becomes \xNN.
const char *glyphs_escape(struct arena *arena, const char *text, bool unicode);

// These take escaped text, and count the screen's columns.
size_t glyphs_width(const char *text);
const char *glyphs_cut(struct arena *arena, const char *text, size_t width);
const char *glyphs_shorten(struct arena *arena, const char *text, size_t width,
                           bool unicode); // in the middle

// "12.3K"; "~12.3K" for an estimate; "-" if it was not counted.
struct number glyphs_number(const struct board_cell *cell);

// The last `width` intervals, oldest first, from 0 to `high`. Only 0 gets the lowest mark, and an interval
// without a value gets a space.
const char *glyphs_sparkline(struct arena *arena, const struct board_cell *cell, size_t age, size_t width,
                             double high, bool unicode);
