// A frame is one picture of the screen, as pieces of text with their places and styles. Each piece lies
// within the window.
#pragma once

#include "live/fit.h"

enum ink {
    INK_PLAIN,
    INK_STRONG,
    INK_FAINT,
    INK_HEADING,
    INK_SORTED,
    INK_HISTORY,
    INK_ESTIMATE,
    INK_ALARM,
    INK_KEY,
};

struct piece {
    size_t x, y;
    const char *text;
    enum ink ink;
};

// A later piece covers an earlier.
typedef VEC(struct piece) piece_vec;

// What the screen says besides the board.
struct captions {
    const char *title;
    const string_vec *notes;
    double interval_seconds;
    size_t held_bytes; // of the command's output
    bool has_command;
};

// It also stores in the view what is in sight.
piece_vec frame_make(struct arena *arena, const struct board *board, struct view *view,
                     const struct captions *captions, struct window window);
