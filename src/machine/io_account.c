#include "machine/io_account.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool parse_field(const char *text, const char *key, uint64_t *value)
{
    const char *line = strstr(text, key);
    if (line)
        *value = strtoull(line + strlen(key), NULL, 10);
    return line != NULL;
}

// Returns how many bytes it read, which the kernel then adds to xstat's own count; 0 on failure.
static size_t read_account(const char *path, struct io_bytes *bytes)
{
    char text[256] = {0};
    const int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return 0;
    const ssize_t size = read(fd, text, sizeof text - 1);
    const int cause = size < 0 ? errno : ENOENT;
    close(fd);
    if (size > 0 && parse_field(text, "rchar:", &bytes->read) && parse_field(text, "wchar:", &bytes->written))
        return (size_t)size;
    errno = cause;
    return 0;
}

bool io_account_of(pid_t pid, struct io_bytes *bytes)
{
    char path[sizeof "/proc/-2147483648/io"];
    snprintf(path, sizeof path, "/proc/%d/io", pid);
    return read_account(path, bytes) > 0;
}

// The process's count is its thread's and its children's. Unlike a zombie's, it needs no privilege.
bool io_account_of_reaped(struct io_bytes *bytes)
{
    struct io_bytes before, process, after;
    const size_t first = read_account("/proc/thread-self/io", &before);
    const size_t second = first ? read_account("/proc/self/io", &process) : 0;
    if (!second || !read_account("/proc/thread-self/io", &after))
        return false;
    // A sandbox may offer the files and count nothing.
    if (after.read - before.read != first + second) {
        errno = ENOENT;
        return false;
    }
    before.read += first;
    *bytes = io_bytes_minus(process, before);
    return true;
}
