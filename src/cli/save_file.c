#include "cli/save_file.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/file_swap.h"

static bool cannot_save(const char *path, int cause, struct error *error)
{
    return fail(error, "cannot save to %s: %s", path, strerror(cause));
}

bool save_file_check(const char *path, struct error *error)
{
    struct stat status;
    const bool exists = stat(path, &status) == 0;
    if (!*path)
        return cannot_save(path, ENOENT, error);
    if (exists && S_ISDIR(status.st_mode))
        return cannot_save(path, EISDIR, error);
    if (exists && access(path, W_OK) < 0)
        return cannot_save(path, errno, error);
    if (exists && !S_ISREG(status.st_mode))
        return true;
    char target[PATH_MAX];
    if (!file_can_swap(file_swap_target(path, target)))
        return cannot_save(path, errno, error);
    return true;
}

// For what cannot be renamed, such as a pipe.
static bool write_in_place(const char *path, int flags, const char *bytes, size_t size)
{
    const int fd = open(path, O_WRONLY | O_CLOEXEC | flags);
    FILE *out = fd < 0 ? NULL : fdopen(fd, "w");
    if (!out)
        return false;
    const bool is_written = fwrite(bytes, 1, size, out) == size;
    return fclose(out) == 0 && is_written;
}

static bool store(const char *path, const char *bytes, size_t size)
{
    struct stat status;
    if (file_names_open_fd(path))
        return write_in_place(path, O_APPEND, bytes, size);
    if (stat(path, &status) == 0 && !S_ISREG(status.st_mode))
        return write_in_place(path, 0, bytes, size);
    char target[PATH_MAX];
    return file_swap(AT_FDCWD, file_swap_target(path, target), bytes, size, true);
}

bool save_file_write(const char *path, const struct stored_suite *saved, struct error *error)
{
    char *bytes = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&bytes, &size);
    if (!out)
        arena_out_of_memory();
    stored_suite_write(out, saved);
    if (ferror(out) || fclose(out) != 0)
        arena_out_of_memory();
    const bool is_stored = store(path, bytes, size) || cannot_save(path, errno, error);
    free(bytes);
    return is_stored;
}
