#include "cli/save_file.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"

// A symbolic link stays one: its target is what gets replaced.
static const char *resolved(const char *path, char *buffer)
{
    return realpath(path, buffer) ? buffer : path;
}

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
    // A regular file is replaced by another, which takes the right to write to its folder.
    char real[PATH_MAX], folder[PATH_MAX];
    snprintf(folder, sizeof folder, "%s", resolved(path, real));
    if (access(dirname(folder), W_OK | X_OK) < 0)
        return cannot_save(path, errno, error);
    return true;
}

// Closes `fd`. Returns 0, or the cause of the failure.
static int write_document(int fd, const struct stored_suite *saved, bool durable)
{
    FILE *out = fd < 0 ? NULL : fdopen(fd, "w");
    if (!out)
        return errno;
    stored_suite_write(out, saved);
    int cause = 0;
    if (fflush(out) != 0 || ferror(out))
        cause = errno ? errno : EIO;
    if (!cause && durable && fsync(fd) < 0)
        cause = errno;
    if (fclose(out) != 0 && !cause)
        cause = errno;
    return cause;
}

// Returns 0, or the cause of the failure.
static int replace_file(const char *target, mode_t mode, const struct stored_suite *saved)
{
    char temporary[PATH_MAX + sizeof ".XXXXXX"];
    snprintf(temporary, sizeof temporary, "%s.XXXXXX", target);
    const int fd = mkostemp(temporary, O_CLOEXEC);
    if (fd < 0)
        return errno;
    int cause = write_document(fd, saved, true);
    if (!cause && chmod(temporary, mode) < 0)
        cause = errno;
    if (!cause && rename(temporary, target) < 0)
        cause = errno;
    if (cause)
        unlink(temporary);
    return cause;
}

static mode_t mode_of_new_file(void)
{
    const mode_t mask = umask(0);
    umask(mask);
    return DEFFILEMODE & ~mask;
}

bool save_file_write(const char *path, const struct stored_suite *saved, struct error *error)
{
    char real[PATH_MAX];
    struct stat status;
    int cause = 0;
    if (file_names_open_fd(path))
        cause = write_document(open(path, O_WRONLY | O_APPEND | O_CLOEXEC), saved, false);
    else if (stat(path, &status) < 0)
        cause = replace_file(resolved(path, real), mode_of_new_file(), saved);
    else if (S_ISREG(status.st_mode))
        cause = replace_file(resolved(path, real), status.st_mode & ACCESSPERMS, saved);
    else
        cause = write_document(open(path, O_WRONLY | O_CLOEXEC), saved, false);
    if (cause)
        return cannot_save(path, cause, error);
    return true;
}
