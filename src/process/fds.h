// xstat's own file descriptors. It may need more of them than its soft limit allows, but the command must
// start with the limit and the standard fds that it would have had without xstat.
#pragma once

#include <stdbool.h>

// Keeps xstat's own files off any standard fd that was closed; writing to such an fd still fails.
void fds_reserve_standard(void);

// False if the limit on open files is already as high as it goes.
bool fds_raise_limit(void);

// Raises the limit if it must. -1, with errno, on failure.
int fds_open_to_read(const char *path);

// For a child, before it execs.
void fds_restore_limit(void);

// Closes it unless it is negative, and makes it so.
void fds_close(int *fd);
