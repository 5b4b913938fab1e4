#include "base/file.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"

enum { SYSFS_PAGE_BYTES = 4096 };

// Reads until `room` is full or the file ends.
static ssize_t read_fully(int fd, char *bytes, size_t room)
{
    size_t used = 0;
    while (used < room) {
        const ssize_t got = read(fd, bytes + used, room - used);
        if (got < 0)
            return -1;
        if (got == 0)
            break;
        used += (size_t)got;
    }
    return (ssize_t)used;
}

static char *read_open_file(struct arena *arena, int fd, size_t limit, size_t *size)
{
    struct stat status;
    if (fstat(fd, &status) < 0)
        return NULL;
    char *bytes = NULL;
    *size = 0;
    for (size_t room = MAX((size_t)status.st_size + 1, SYSFS_PAGE_BYTES);; room *= 2) {
        room = MIN(room, limit);
        char *larger = arena_alloc(arena, room + 1, 1);
        bytes = bytes ? memcpy(larger, bytes, *size) : larger;
        const ssize_t got = read_fully(fd, bytes + *size, room - *size);
        if (got < 0)
            return NULL;
        *size += (size_t)got;
        if (*size < room || room == limit)
            return bytes;
    }
}

static void close_keeping_errno(int fd)
{
    const int saved = errno;
    close(fd);
    errno = saved;
}

// Takes -1.
static char *read_and_close(struct arena *arena, int fd, size_t limit, size_t *size)
{
    if (fd < 0)
        return NULL;
    size_t unused = 0;
    char *bytes = read_open_file(arena, fd, limit, size ? size : &unused);
    close_keeping_errno(fd);
    return bytes;
}

char *file_read(struct arena *arena, const char *path, size_t limit, size_t *size)
{
    return read_and_close(arena, open(path, O_RDONLY | O_CLOEXEC), limit, size);
}

int file_reopen(int handle)
{
    char link[sizeof "/proc/self/fd/-2147483648"];
    snprintf(link, sizeof link, "/proc/self/fd/%d", handle);
    return open(link, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
}

int file_open_regular(const char *path)
{
    const int handle = open(path, O_PATH | O_CLOEXEC);
    if (handle < 0)
        return -1;
    struct stat status;
    errno = EINVAL;
    int fd = fstat(handle, &status) == 0 && S_ISREG(status.st_mode) ? file_reopen(handle) : -1;
    if (fd < 0 && errno == ENOENT) // there is no /proc, and so no way into a container either
        fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    close_keeping_errno(handle);
    return fd;
}

char *file_read_regular(struct arena *arena, const char *path, size_t limit)
{
    return read_and_close(arena, file_open_regular(path), limit, NULL);
}

char *file_read_fd(struct arena *arena, int fd, size_t *size)
{
    return lseek(fd, 0, SEEK_SET) < 0 ? NULL : read_open_file(arena, fd, PTRDIFF_MAX, size);
}

const char *file_read_value(struct arena *arena, const char *path)
{
    const int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return NULL;
    char bytes[SYSFS_PAGE_BYTES];
    const ssize_t size = read(fd, bytes, sizeof bytes);
    close_keeping_errno(fd);
    return size < 0 ? NULL : text_trim(arena, bytes, (size_t)size);
}

bool file_list(struct arena *arena, const char *path, string_vec *names)
{
    *names = (string_vec){0};
    DIR *folder = opendir(path);
    if (!folder)
        return false;
    for (;;) {
        errno = 0; // readdir tells a failure from the end only by errno
        const struct dirent *entry = readdir(folder);
        if (!entry)
            break;
        if (entry->d_name[0] != '.')
            vec_push(arena, names, arena_strdup(arena, entry->d_name));
    }
    const int failure = errno;
    closedir(folder);
    errno = failure;
    return failure == 0;
}

const char *file_join(struct arena *arena, const char *folder, const char *path)
{
    if (!path || !folder || path[0] == '/')
        return path ? path : folder;
    return arena_printf(arena, "%s/%s", folder, path);
}

const char *file_absolute(struct arena *arena, const char *path)
{
    char here[PATH_MAX];
    return file_join(arena, getcwd(here, sizeof here) ? arena_strdup(arena, here) : NULL, path);
}

bool file_is_folder(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

bool file_is_one_inode(const struct stat *a, const struct stat *b)
{
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

bool file_is_same(const char *a, const char *b)
{
    struct stat first, second;
    return stat(a, &first) == 0 && stat(b, &second) == 0 && file_is_one_inode(&first, &second);
}

bool file_fd_is_same(int a, int b)
{
    struct stat first, second;
    return a == b || (fstat(a, &first) == 0 && fstat(b, &second) == 0 && file_is_one_inode(&first, &second));
}

bool file_names_open_fd(const char *path)
{
    return text_starts_with(path, "/dev/std") || text_starts_with(path, "/dev/fd/") ||
           text_starts_with(path, "/proc/self/fd/");
}
