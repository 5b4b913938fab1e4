// --live: a full-screen view of the intervals as they come.
//
//     tally -> interval -> board -(view)-> table -> fit -> frame -> screen
//
// The screen is up only while xstat is in the foreground. Meanwhile the keeper stands in for the terminal on
// standard output and error, and /dev/null on standard input, for xstat and so for the command.
#pragma once

#include "report/order.h"
#include "run/request.h"
#include "tally/tally.h"

struct live_settings {
    bool colour, unicode;
    bool metric_only;
    bool may_show_load;       // the figures are the default ones, of this machine
    struct ordering ordering; // the first
};

// Checks the terminal. Call it before anything is run or opened. NULL on failure.
struct live *live_open(struct arena *arena, struct live_settings settings, struct error *error);

// Puts the screen up. The request must last until live_close.
bool live_begin(struct live *live, const struct request *request, struct error *error);

void live_add(struct live *live, const struct result *result, const struct tally *tally);

// When the fd is readable, call live_attend. That returns false once the user has left the screen.
int live_fd(const struct live *live);
bool live_attend(struct live *live);

// Takes the screen down for good. A command goes on, which is said after `cause`, an unfinished sentence or
// "".
void live_leave(struct live *live, const char *cause);

// Gives the terminal back, with all that was printed meanwhile. It takes NULL, and may be called again.
void live_close(struct live *live);
