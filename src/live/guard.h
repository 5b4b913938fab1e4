// What the screen needs of signals. Those of job control and resizing are read from an fd. A crash, or a call
// of exit, first waits for the keeper to restore the terminal. The command gets none of this: the mask is put
// back for it, and an exec drops handlers.
#pragma once

#include "live/keeper.h"

// Call after signals_catch. Returns the fd, or -1 with errno.
int guard_begin(const struct keeper *keeper);
void guard_end(void);

// The next signal on that fd, or 0.
int guard_next_signal(int fd);

// Stops as Ctrl-Z would have stopped xstat, and returns when it is continued.
void guard_stop(void);
