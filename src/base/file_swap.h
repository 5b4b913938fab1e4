// Replaces a file by renaming a whole new one over it, so that a reader has either the old or the new. Each
// function returns false, with errno, on failure.
#pragma once

#include <limits.h>

#include "base/arena.h"

// Where the path's links lead, in `buffer`; or the path itself if they lead nowhere, or the kernel would not
// follow them, as with another user's in /tmp. The other functions replace a link, and not its target.
const char *file_swap_target(const char *path, char buffer[static PATH_MAX]);

// Whether the folder lets it be done.
bool file_can_swap(const char *path);

// The new file has the old one's mode and, if allowed, its owner. A durable one is on the disk before it
// takes the name. After a failure the folder is as it was.
bool file_swap(const char *path, const void *bytes, size_t size, bool is_durable);
