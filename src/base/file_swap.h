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

// An O_PATH descriptor of the folder that holds an absolute path without links, or -1. It follows no link
// that has been put in the way since, with which whoever owns a folder could redirect another user's writing.
int file_open_real_folder(const char *real_path);

// `path` starts from `folder`, as for openat. The new file has the old one's mode and, if allowed, its owner.
// A durable one is on the disk before it takes the name. After a failure the folder is as it was.
bool file_swap(int folder, const char *path, const void *bytes, size_t size, bool is_durable);
