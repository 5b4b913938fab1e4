// Reads whole files and lists folders, into an arena. A file's stated size is only a hint, so these also
// serve /proc and /sys. Paths are used as given; machine/machine.h adds a sysroot.
#pragma once

#include <sys/stat.h>

#include "base/arena.h"

// Up to `limit` bytes, with a NUL after them; NULL, with errno, on failure. `size` may be NULL.
char *file_read(struct arena *arena, const char *path, size_t limit, size_t *size);

// For a path that another user controls, as in a container. To open a device or a FIFO has effects, so
// anything but a regular file gives -1 without being opened.
int file_open_regular(const char *path);
char *file_read_regular(struct arena *arena, const char *path, size_t limit); // or NULL

// Opens for reading what an O_PATH handle stands for. -1 on failure.
int file_reopen(int handle);

// All of an open file, from its start, in the same way.
char *file_read_fd(struct arena *arena, int fd, size_t *size);

// A small file's text without the space around it, or NULL.
const char *file_read_value(struct arena *arena, const char *path);

// A folder's names, in the order of the folder, less those that start with a dot. False, with errno, on
// failure.
bool file_list(struct arena *arena, const char *path, string_vec *names);

// `path` as seen from `folder`. If one is NULL, it is the other.
const char *file_join(struct arena *arena, const char *folder, const char *path);

// A path that means the same from any folder. Its links stay as they are.
const char *file_absolute(struct arena *arena, const char *path);

bool file_is_folder(const char *path);
bool file_is_same(const char *a, const char *b);
bool file_fd_is_same(int a, int b);
bool file_is_one_inode(const struct stat *a, const struct stat *b);

// Such as /dev/stdout. What has already been written there must stay.
bool file_names_open_fd(const char *path);
