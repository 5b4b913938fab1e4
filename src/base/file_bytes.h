// Ranges of bytes in files that are open. Each function returns false, with errno, on failure.
#pragma once

#include <sys/types.h>

#include "base/arena.h"

bool file_write_at(int fd, const void *bytes, size_t size, off_t offset);

// At the end that the file has at that moment, with or without O_APPEND. Others may add to it or truncate it.
bool file_append(int fd, const void *bytes, size_t size);

// These two leave a regular file as it was if they fail. They work in place, so links, owners and readers
// such as tail -f are undisturbed. `path` names the same file, which `fd` cannot read.
bool file_append_whole(int fd, const void *bytes, size_t size);
bool file_replace_whole(int fd, const char *path, const void *bytes, size_t size);

// It tells accidents apart, not forgeries. Stored results hold it, so it must never change.
bool file_checksum(int fd, off_t offset, off_t size, uint64_t *checksum);
