#include "base/file_tree.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file_bytes.h"

void file_tree_make_parents(const char *path)
{
    char parent[PATH_MAX];
    snprintf(parent, sizeof parent, "%s", path);
    for (char *slash = strchr(parent + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(parent, ACCESSPERMS);
        *slash = '/';
    }
}

static bool copy_bytes(const char *source, const char *target, const struct stat *status)
{
    const int in = open(source, O_RDONLY | O_CLOEXEC);
    const int out =
        in < 0 ? -1 : open(target, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, status->st_mode & ACCESSPERMS);
    ssize_t sent = out < 0 ? -1 : 1;
    while (sent > 0)
        sent = sendfile(out, in, NULL, INT_MAX);
    if (sent == 0)
        futimens(out, (struct timespec[]){status->st_atim, status->st_mtim});
    const int cause = errno;
    if (in >= 0)
        close(in);
    errno = cause;
    return out >= 0 && close(out) == 0 && sent == 0;
}

static bool copy_one(const char *source, const char *target, const struct stat *status)
{
    const mode_t mode = status->st_mode;
    char link[PATH_MAX] = "";
    if (S_ISLNK(mode))
        return readlink(source, link, sizeof link - 1) >= 0 && symlink(link, target) == 0;
    if (S_ISDIR(mode))
        return mkdir(target, ACCESSPERMS) == 0 || errno == EEXIST;
    return !S_ISREG(mode) || copy_bytes(source, target, status);
}

bool file_tree_copy(const char *source, const char *target)
{
    struct stat status;
    if (lstat(source, &status) < 0)
        return false;
    if (copy_one(source, target, &status))
        return true;
    if (errno != ENOENT)
        return false;
    file_tree_make_parents(target);
    return copy_one(source, target, &status);
}

bool file_tree_write(const char *path, const void *bytes, size_t size)
{
    file_tree_make_parents(path);
    const int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, DEFFILEMODE);
    if (fd < 0)
        return false;
    const bool is_written = file_write_at(fd, bytes, size, 0);
    return close(fd) == 0 && is_written;
}

static int open_up(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)place;
    if ((kind == FTW_D || kind == FTW_DNR) && (status->st_mode & S_IRWXU) != S_IRWXU)
        chmod(path, S_IRWXU);
    return 0;
}

static int remove_one(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status, (void)kind, (void)place;
    remove(path);
    return 0;
}

bool file_tree_remove(const char *path)
{
    enum { OPEN_FOLDERS = 32 };
    nftw(path, open_up, OPEN_FOLDERS, FTW_PHYS);
    nftw(path, remove_one, OPEN_FOLDERS, FTW_PHYS | FTW_DEPTH);
    return access(path, F_OK) < 0;
}
