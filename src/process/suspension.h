// Puts off xstat's own stop by job control, as at Ctrl-Z. A traced command gets its signal only through
// xstat, so if xstat stopped first, the command's other threads would run on, and its handler only after
// `fg`. The signal is left pending, so a SIGCONT that comes meanwhile cancels it.
#pragma once

#include <signal.h>
#include <stdbool.h>

struct suspension {
    int fd;        // readable while a stop is pending; -1 if nothing is put off
    sigset_t mask; // from before
};

// Unless it is put off, and a file descriptor is to spare, xstat stops at once.
struct suspension suspension_new(bool is_put_off);

// Takes a stop that is pending, and returns when xstat is continued.
void suspension_allow(const struct suspension *suspension);
void suspension_end(struct suspension *suspension);
