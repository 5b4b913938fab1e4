#include "cli/destination.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/file_bytes.h"
#include "base/file_swap.h"
#include "base/text.h"

enum { BUFFER_BYTES = 64 << 10 };

static int open_file(struct destination *destination)
{
    const int flags = O_WRONLY | O_CREAT | O_CLOEXEC | (destination->appends ? O_APPEND : 0);
    const int fd = open(destination->path, flags | O_EXCL, DEFFILEMODE);
    destination->was_created = fd >= 0;
    if (fd < 0 && errno == EEXIST)
        return open(destination->path, flags, DEFFILEMODE);
    return fd;
}

// The name that the file is looked for under later, when xstat may be in the command's folder.
static bool find_real_path(struct arena *arena, struct destination *destination)
{
    char real[PATH_MAX];
    if (!(destination->is_log || destination->is_snapshot) || !destination->path ||
        file_names_open_fd(destination->path))
        return true;
    if (!realpath(destination->path, real))
        return false;
    destination->real_path = arena_strdup(arena, real);
    return true;
}

static FILE *open_direct_stream(int fd)
{
    static char buffer[BUFFER_BYTES];
    FILE *out = fdopen(fd, "w");
    if (out)
        setvbuf(out, buffer, _IOFBF, sizeof buffer);
    else if (errno == EINVAL)
        errno = EBADF; // it is open, but not for writing
    return out;
}

FILE *destination_open(struct arena *arena, struct destination *destination, int fd_without_path)
{
    // A copy, so that it can be closed like any other.
    const int fd = destination->path ? open_file(destination)
                                     : fcntl(fd_without_path, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    if (fd < 0)
        return NULL;
    destination->fd = fd;
    if (!destination->path && (!destination->is_log || (fcntl(fd, F_GETFL) & O_ACCMODE) == O_RDONLY))
        return open_direct_stream(fd);
    struct stat status;
    if (fstat(fd, &status) < 0)
        return NULL;
    if (!S_ISREG(status.st_mode))
        return open_direct_stream(fd);
    destination->is_gathered = true;
    if (!find_real_path(arena, destination))
        return NULL;
    return open_memstream(&destination->gathered, &destination->gathered_size);
}

bool destination_revive(struct destination *destination)
{
    struct stat status;
    if (fstat(destination->fd, &status) < 0)
        return false;
    if (!destination->is_gathered || status.st_nlink || file_names_open_fd(destination->path))
        return true;
    close(destination->fd);
    destination->fd = open_file(destination);
    return destination->fd >= 0;
}

static bool names_another_file(const char *path, const struct stat *held)
{
    struct stat named;
    return lstat(path, &named) == 0 && S_ISREG(named.st_mode) && !file_is_one_inode(&named, held);
}

static bool reopen_log(struct destination *destination, int flags)
{
    const int folder = file_open_real_folder(destination->real_path);
    if (folder < 0)
        return false;
    const int fd = openat(folder, text_basename(destination->real_path),
                          flags | O_WRONLY | O_APPEND | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC, DEFFILEMODE);
    close(folder);
    if (fd < 0)
        return false;
    close(destination->fd);
    destination->fd = fd;
    return true;
}

bool destination_follow_rotation(struct destination *destination)
{
    struct stat held;
    if (!destination->real_path)
        return true;
    if (fstat(destination->fd, &held) < 0)
        return false;
    if (!held.st_nlink)
        return reopen_log(destination, O_CREAT);
    // Until there is a new log that can be opened, the old one is as good.
    if (names_another_file(destination->real_path, &held))
        reopen_log(destination, 0);
    return true;
}

bool destination_has_size(const struct destination *destination, size_t size)
{
    struct stat status;
    return fstat(destination->fd, &status) == 0 && (size_t)status.st_size == size;
}

// Totals lose nothing by an interval that cannot be stored, so only the first and the last must be.
static bool store_snapshot(struct destination *destination)
{
    const int folder = file_open_real_folder(destination->real_path);
    const bool is_stored = folder >= 0 && file_swap(folder, text_basename(destination->real_path),
                                                    destination->gathered, destination->gathered_size, false);
    const int cause = is_stored ? 0 : errno;
    if (folder >= 0)
        close(folder);
    if (destination->is_written)
        destination->stale_cause = cause;
    errno = cause;
    return is_stored || destination->is_written;
}

static bool store_gathered(struct destination *destination)
{
    const char *bytes = destination->gathered;
    const size_t size = destination->gathered_size;
    // Others, such as the command, may write to an inherited file, so nothing there is ever taken back.
    if (!destination->path)
        return file_append(destination->fd, bytes, size);
    if (destination->is_snapshot && destination->real_path)
        return store_snapshot(destination);
    if (destination->appends || destination->is_written)
        return file_append_whole(destination->fd, bytes, size);
    return file_replace_whole(destination->fd, destination->path, bytes, size);
}

bool destination_flush(struct destination *destination, FILE *out)
{
    if (fflush(out) != 0 || ferror(out))
        return false;
    if (destination->is_gathered) {
        // Modes that run no command have not blocked it, and it would end xstat in the middle of the file.
        const sighandler_t handler = signal(SIGXFSZ, SIG_IGN);
        const bool is_stored = store_gathered(destination);
        signal(SIGXFSZ, handler);
        if (!is_stored)
            return false;
        destination->stored_size = destination->gathered_size;
        rewind(out);
    }
    destination->is_written = true;
    return true;
}

bool destination_close(struct destination *destination, FILE *out)
{
    if (destination->was_created && !destination->is_written)
        unlink(destination->path);
    if (!out)
        return true;
    bool is_closed = fclose(out) == 0;
    if (destination->is_gathered) {
        free(destination->gathered);
        is_closed = close(destination->fd) == 0;
    }
    if (destination->stale_cause)
        errno = destination->stale_cause;
    return is_closed && !destination->stale_cause;
}
