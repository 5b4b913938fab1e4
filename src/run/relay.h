// Passes a command's stderr on as it comes, and keeps a copy of its start in a file. The command gets a pipe,
// because `>/dev/stderr` would empty a file.
#pragma once

#include "base/error.h"

// The fds are -1 when closed.
struct relay {
    int read_end, write_end;
    int copy_fd; // not owned
    size_t copied;
};

bool relay_open(struct relay *relay, int copy_fd, struct error *error);

// Passes on what is waiting, and never waits for more.
void relay_drain(struct relay *relay);

// Drains it first.
void relay_close(struct relay *relay);
