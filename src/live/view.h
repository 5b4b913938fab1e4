// The view is what the user has chosen with the keys: which table, in which order, and how far it is
// scrolled. A table is a board as the view shows it: either its lines, or the figures of its total, one to a
// line.
#pragma once

#include "live/board.h"

enum key {
    KEY_IS_NONE,
    KEY_IS_OTHER,
    KEY_IS_LEFT,
    KEY_IS_RIGHT,
    KEY_IS_REVERSE,
    KEY_IS_UP,
    KEY_IS_DOWN,
    KEY_IS_PAGE_UP,
    KEY_IS_PAGE_DOWN,
    KEY_IS_TOP,
    KEY_IS_BOTTOM,
    KEY_IS_SWITCH,
    KEY_IS_NOTES,
    KEY_IS_PAUSE,
    KEY_IS_REDRAW,
    KEY_IS_QUIT,
};

struct order {
    size_t cell; // NO_INDEX for the lines' own order
    bool is_reversed;
};

struct view {
    bool shows_figures, is_paused;
    bool shows_notes; // in place of the table
    struct order of_lines, of_figures;
    size_t top;                      // the N of --top, or 0
    size_t first_line, first_column; // that are in sight
    size_t page;                     // how many lines are
};

struct table_column {
    const char *name, *unit;
    size_t cell;
};

struct table_line {
    const char *name;
    const char *unit; // NULL if its columns say it
    const struct board_cell *cells;
    const struct board_cell *traced; // the one whose history is drawn
    size_t age, place;
    double rank;
    bool is_gone;
};

struct table {
    const char *heading;
    VEC(struct table_column) columns;
    VEC(struct table_line) lines;
    const struct table_line *total; // or NULL
    size_t sorted;                  // a column, or NO_INDEX
    bool is_reversed;
    const char *traced; // the figure whose history is drawn; NULL if each line has its own
    size_t age, depth;  // of the longest history, now and at most
    size_t idle;        // how many lines were left out for counting nothing
};

// How the first board is shown. `sort` names a figure, or is NULL.
struct view view_first(const struct board *board, const char *sort, size_t top);

struct table view_table(struct arena *arena, const struct view *view, const struct board *board);

// Scrolling may overshoot; fitting the table to the window brings it back.
void view_press(struct view *view, const struct board *board, enum key key);
