// Copies, writes and removes files by their paths. No link is followed. Failure is false, with errno.
#pragma once

#include <stdbool.h>
#include <stddef.h>

// A file with its permissions and times, which make goes by; a link, or a folder without its content. Missing
// parents are made.
bool file_tree_copy(const char *source, const char *target);

// The folders above a path. A failure shows when the path is used.
void file_tree_make_parents(const char *path);

// A new file. Missing parents are made.
bool file_tree_write(const char *path, const void *bytes, size_t size);

// With all that is in it, read-only folders too.
bool file_tree_remove(const char *path);
