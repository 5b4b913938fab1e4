#include "process/fds.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

// The limit belongs to the process, so this is the one place for it.
static struct {
    bool was_raised;
    struct rlimit limit;
} original;

void fds_reserve_standard(void)
{
    int fd = 0;
    while ((fd = open("/", O_PATH | O_CLOEXEC)) >= 0 && fd <= STDERR_FILENO)
        continue;
    if (fd >= 0)
        close(fd);
}

bool fds_raise_limit(void)
{
    if (original.was_raised || getrlimit(RLIMIT_NOFILE, &original.limit) < 0)
        return false;
    const struct rlimit highest = {original.limit.rlim_max, original.limit.rlim_max};
    original.was_raised = setrlimit(RLIMIT_NOFILE, &highest) == 0;
    return original.was_raised;
}

int fds_open_to_read(const char *path)
{
    const int fd = open(path, O_RDONLY | O_CLOEXEC);
    return fd < 0 && errno == EMFILE && fds_raise_limit() ? open(path, O_RDONLY | O_CLOEXEC) : fd;
}

void fds_restore_limit(void)
{
    if (original.was_raised)
        setrlimit(RLIMIT_NOFILE, &original.limit);
}

void fds_close(int *fd)
{
    if (*fd >= 0)
        close(*fd);
    *fd = -1;
}
