// Fits a table to a window: how wide each part is, and which lines and columns are in sight.
#pragma once

#include "live/view.h"

enum { FIT_WIDTH_MIN = 24, FIT_HEIGHT_MIN = 6, FIT_GAP = 2 };

struct window {
    size_t width, height;
    bool unicode;
};

struct fitted_column {
    const char *above, *name, *unit; // its heading, escaped; `above` is empty unless the name takes two rows
    size_t x, width;
};

struct fit {
    size_t heading_rows; // they follow the title
    size_t note_rows;
    bool has_unit_row, has_status;
    size_t first_line, lines, page;
    size_t name_width, unit_width;
    size_t first_column;
    VEC(struct fitted_column) columns;
    size_t history_x, history_width;
};

// The window must have the least size. The sorted column is always in sight.
struct fit fit_table(struct arena *arena, const struct table *table, const struct view *view,
                     struct window window, size_t notes);
