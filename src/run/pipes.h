// Pipes that the command inherits beside its standard input, as from a shell's <(...). Their bytes are not
// kept, so once a run has read one, a further run would do less.
#pragma once

#include "base/error.h"

struct inherited_pipe {
    int fd;
    int bytes;      // that were waiting before the first run
    bool had_ended; // it had no writer left then
};

struct pipes {
    struct inherited_pipe items[32];
    size_t count;
};

void pipes_find(struct pipes *pipes);

// Before each run. Refuses a command that names one, and goes on only while none has been read to its end.
bool pipes_check(const struct pipes *pipes, char *const *argv, struct error *error);

// Whether a word of the command holds the path of that descriptor.
bool pipes_is_named(char *const *argv, int fd);
