#include "run/pipes.h"

#include <ctype.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"

static struct inherited_pipe look_at(int fd)
{
    struct inherited_pipe pipe = {.fd = fd};
    struct pollfd polled = {fd, POLLIN, 0};
    pipe.had_ended = poll(&polled, 1, 0) > 0 && polled.revents & POLLHUP;
    ioctl(fd, FIONREAD, &pipe.bytes);
    return pipe;
}

// xstat's own descriptors are all closed on exec. A shell leaves a second one of standard input for `<
// <(...)`.
void pipes_find(struct pipes *pipes)
{
    struct arena scratch = {0};
    string_vec names;
    struct stat file;
    file_list(&scratch, "/proc/self/fd", &names);
    vec_each (name, &names) {
        const int fd = (int)strtol(*name, NULL, 10);
        if (fd > STDERR_FILENO && pipes->count < LENGTH(pipes->items) && fcntl(fd, F_GETFD) == 0 &&
            (fcntl(fd, F_GETFL) & O_ACCMODE) == O_RDONLY && fstat(fd, &file) == 0 && S_ISFIFO(file.st_mode) &&
            !file_fd_is_same(fd, STDIN_FILENO))
            pipes->items[pipes->count++] = look_at(fd);
    }
    arena_free(&scratch);
}

bool pipes_is_named(char *const *argv, int fd)
{
    char ending[16];
    const size_t length = (size_t)snprintf(ending, sizeof ending, "/fd/%d", fd);
    for (; *argv; argv++) {
        const char *at = strstr(*argv, ending);
        if ((at && !isdigit((unsigned char)at[length])) ||
            (fd == STDIN_FILENO && strstr(*argv, "/dev/stdin")))
            return true;
    }
    return false;
}

// One that still has a writer may be shared with others, as make's jobserver is.
bool pipes_check(const struct pipes *pipes, char *const *argv, struct error *error)
{
    vec_each (first, pipes) {
        const struct inherited_pipe now = look_at(first->fd);
        const bool was_drained =
            now.had_ended && (now.bytes < first->bytes || (!now.bytes && !first->had_ended));
        if (!was_drained && !pipes_is_named(argv, first->fd))
            continue;
        error_set(error, "descriptor %d is a pipe, as from <(...), which only one run can read", first->fd);
        return remedy(error, "write its bytes to a file first, or send them to standard input");
    }
    return true;
}
