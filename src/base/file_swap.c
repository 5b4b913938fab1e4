#include "base/file_swap.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/file_bytes.h"

// Of a file that is being written. No reader's pattern, such as *.json or *.prom, matches it.
#define TEMPORARY_SUFFIX ".XXXXXX"

const char *file_swap_target(const char *path, char buffer[static PATH_MAX])
{
    return realpath(path, buffer) && file_is_same(path, buffer) ? buffer : path;
}

bool file_can_swap(const char *path)
{
    char folder[PATH_MAX];
    snprintf(folder, sizeof folder, "%s", path);
    return access(dirname(folder), W_OK | X_OK) == 0;
}

static mode_t mode_of_new_file(void)
{
    const mode_t mask = umask(0);
    umask(mask);
    return DEFFILEMODE & ~mask;
}

static bool copy_permissions(int fd, const char *target)
{
    struct stat old;
    if (lstat(target, &old) < 0 || !S_ISREG(old.st_mode))
        return fchmod(fd, mode_of_new_file()) == 0;
    // Only root may give a file away, but a member of the group may keep that.
    if (fchown(fd, old.st_uid, old.st_gid) < 0)
        (void)!fchown(fd, (uid_t)-1, old.st_gid);
    return fchmod(fd, old.st_mode & ACCESSPERMS) == 0;
}

// Returns 0, or the cause of the failure.
static int write_and_rename(const char *target, const void *bytes, size_t size, bool is_durable)
{
    char temporary[PATH_MAX + sizeof TEMPORARY_SUFFIX];
    snprintf(temporary, sizeof temporary, "%s" TEMPORARY_SUFFIX, target);
    const int fd = mkostemp(temporary, O_CLOEXEC);
    if (fd < 0)
        return errno;
    int cause = 0;
    if (!file_write_at(fd, bytes, size, 0) || !copy_permissions(fd, target) || (is_durable && fsync(fd) < 0))
        cause = errno;
    if (close(fd) < 0 && !cause)
        cause = errno;
    if (!cause && rename(temporary, target) < 0)
        cause = errno;
    if (cause)
        unlink(temporary);
    return cause;
}

bool file_swap(const char *path, const void *bytes, size_t size, bool is_durable)
{
    sigset_t all, before;
    // A signal that ended xstat here would leave the temporary file behind.
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, &before);
    const int cause = write_and_rename(path, bytes, size, is_durable);
    sigprocmask(SIG_SETMASK, &before, NULL);
    errno = cause;
    return !cause;
}
