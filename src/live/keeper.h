// The keeper is a process that stands between the terminal and whatever is printed while the screen is up.
// The command writes to a pseudo-terminal, so it buffers and colours its output as it always does. The keeper
// holds that output until the screen has gone, and passes it on from then until the last writer has ended.
// Being another process, it also does so, and restores the terminal, if xstat crashes or is killed.
#pragma once

#include <termios.h>

#include "base/error.h"

enum { KEEPER_HOLDS_MIB = 64 };

struct keeper {
    int socket; // readable when the keeper can hold no more, or has died
    int sink;   // for the output
    const volatile size_t *held_bytes;
};

// How to give the terminal back.
struct undoing {
    struct termios before, during;
    char codes[128];
};

// Call before any counter is opened, or the keeper would inherit it.
bool keeper_start(int terminal, struct keeper *keeper, struct error *error);
void keeper_close(struct keeper *keeper);

// Each returns when the keeper has done it, or false if there is no keeper any more.
bool keeper_hold(const struct keeper *keeper, const struct undoing *undoing);
bool keeper_release(const struct keeper *keeper);

// As if xstat had died, but it waits for the keeper. It is safe in a signal handler.
void keeper_abandon(const struct keeper *keeper);
