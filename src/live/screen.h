// The terminal, through ncurses, which is loaded only here. Nothing else in the folder knows of it.
#pragma once

#include <stdio.h>

#include "live/frame.h"
#include "live/keeper.h"

struct screen {
    int fd;
    bool colour, unicode;
    FILE *stream;
    void *curses; // NULL until it is first shown
    struct undoing undoing;
};

// Finds the terminal, and checks that it can show a screen. Nothing about it changes yet.
bool screen_open(struct screen *screen, bool colour, bool unicode, struct error *error);
void screen_close(struct screen *screen);

bool screen_is_in_foreground(const struct screen *screen);

// Takes the terminal over, and notes its modes in `undoing`. The rest may be called only while it is shown.
bool screen_show(struct screen *screen);
void screen_hide(void);

// It follows the terminal's size.
struct window screen_window(const struct screen *screen);
void screen_paint(const struct screen *screen, const piece_vec *pieces);
void screen_forget(void); // what the terminal shows, so that the next painting is whole

// Without waiting.
enum key screen_key(void);
