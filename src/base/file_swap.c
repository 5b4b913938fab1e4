#include "base/file_swap.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/file_bytes.h"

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

int file_open_real_folder(const char *real_path)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s", real_path);
    int folder = open("/", O_PATH | O_CLOEXEC);
    for (char *name = path + 1, *end = NULL; folder >= 0 && (end = strchr(name, '/')); name = end + 1) {
        *end = '\0';
        const int inner = openat(folder, name, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
        close(folder);
        folder = inner;
    }
    return folder;
}

static mode_t mode_of_new_file(void)
{
    const mode_t mask = umask(0);
    umask(mask);
    return DEFFILEMODE & ~mask;
}

static bool copy_permissions(int fd, int folder, const char *target)
{
    struct stat old;
    if (fstatat(folder, target, &old, AT_SYMLINK_NOFOLLOW) < 0 || !S_ISREG(old.st_mode))
        return fchmod(fd, mode_of_new_file()) == 0;
    // Only root may give a file away, but a member of the group may keep that.
    if (fchown(fd, old.st_uid, old.st_gid) < 0)
        (void)!fchown(fd, (uid_t)-1, old.st_gid);
    return fchmod(fd, old.st_mode & ACCESSPERMS) == 0;
}

// Returns 0, or the cause of the failure.
static int write_and_rename(int folder, const char *target, const void *bytes, size_t size, bool is_durable)
{
    uint32_t unique = 0;
    if (getrandom(&unique, sizeof unique, 0) < 0)
        return errno;
    // No reader's pattern, such as *.json or *.prom, matches it.
    char temporary[PATH_MAX + sizeof ".ffffffff"];
    snprintf(temporary, sizeof temporary, "%s.%08x", target, unique);
    const int fd = openat(folder, temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (fd < 0)
        return errno;
    int cause = 0;
    if (!file_write_at(fd, bytes, size, 0) || !copy_permissions(fd, folder, target) ||
        (is_durable && fsync(fd) < 0))
        cause = errno;
    if (close(fd) < 0 && !cause)
        cause = errno;
    if (!cause && renameat(folder, temporary, folder, target) < 0)
        cause = errno;
    if (cause)
        unlinkat(folder, temporary, 0);
    return cause;
}

bool file_swap(int folder, const char *path, const void *bytes, size_t size, bool is_durable)
{
    sigset_t all, before;
    // A signal that ended xstat here would leave the temporary file behind.
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, &before);
    const int cause = write_and_rename(folder, path, bytes, size, is_durable);
    sigprocmask(SIG_SETMASK, &before, NULL);
    errno = cause;
    return !cause;
}
