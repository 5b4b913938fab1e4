// Starts a helper that can outlive xstat, to clean up after it however it ends. The helper has a session and
// a name of its own, and every signal blocked, so that what is meant for xstat misses it. It holds no folder,
// and no file but those that it is given, since a pipe that stayed open would keep its reader waiting.
#pragma once

#include <stdbool.h>

struct helper {
    const char *name;
    const int *fds; // it gets these as 0, 1 and so on
    int fd_count;
    void (*run)(void *context); // the context must not be in an arena, of which a child inherits only part
    void *context;
};

// It is no child of xstat's, which takes those for the command's; unless xstat is the first process of a
// container, and so adopts every orphan.
bool detach_helper(const struct helper *helper);
