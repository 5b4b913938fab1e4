// Replaces a file by renaming a whole new one over it, so that a reader has either the old or the new. A
// symbolic link stays one, and its target is replaced. Each function returns false, with errno, on failure.
#pragma once

#include "base/arena.h"

// Whether the folder lets it be done.
bool file_can_swap(const char *path);

// The new file has the old one's mode and, if allowed, its owner. A durable one is on the disk before it
// takes the name. After a failure the folder is as it was.
bool file_swap(const char *path, const void *bytes, size_t size, bool is_durable);
