// Names, numbers and histories as text of a known width on the screen. Without `unicode`, all that comes back
// is ASCII.
#pragma once

#include "base/number.h"
#include "live/board.h"

enum { GLYPHS_NUMBER_WIDTH = 7 };

// Whatever would not show as itself becomes \xNN.
const char *glyphs_escape(struct arena *arena, const char *text, bool unicode);

// "12.3K"; "~12.3K" for an estimate; "-" if it was not counted.
struct number glyphs_number(const struct board_cell *cell);

// The last `width` intervals, oldest first, from 0 to `high`. Only 0 gets the lowest mark, and an interval
// without a value gets a space.
const char *glyphs_sparkline(struct arena *arena, const struct board_cell *cell, size_t age, size_t width,
                             double high, bool unicode);
