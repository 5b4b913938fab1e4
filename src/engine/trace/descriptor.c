#include "engine/trace/descriptor.h"

#include <fcntl.h>
#include <netinet/in.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <termios.h>
#include <unistd.h>

#include "base/clock.h"
#include "machine/process.h"

// PIDFD_THREAD, of Linux 6.9. Without it the files are the main thread's, which has none once it has exited.
enum { OF_THREAD = O_EXCL };

static int copy_from(pid_t tid, int fd)
{
    int owner = (int)syscall(SYS_pidfd_open, tid, OF_THREAD);
    if (owner < 0)
        owner = (int)syscall(SYS_pidfd_open, process_of_thread(tid), 0);
    if (owner < 0)
        return -1;
    const int copy = (int)syscall(SYS_pidfd_getfd, owner, fd, 0);
    close(owner);
    return copy;
}

static int socket_number(int fd, int option)
{
    int value = 0;
    getsockopt(fd, SOL_SOCKET, option, &value, &(socklen_t){sizeof value});
    return value;
}

// One that would overflow is as good as none.
static int64_t socket_timeout(int fd, int option)
{
    struct timeval time = {0};
    getsockopt(fd, SOL_SOCKET, option, &time, &(socklen_t){sizeof time});
    return time.tv_sec > INT32_MAX ? 0 : time.tv_sec * NS_PER_SECOND + time.tv_usec * 1000;
}

// Reading SO_ERROR would clear it.
static bool socket_has_error(int fd)
{
    struct pollfd interest = {.fd = fd};
    return poll(&interest, 1, 0) > 0 && interest.revents & POLLERR;
}

// SCTP keeps the bounds of messages even in a stream.
static struct descriptor describe_socket(int fd)
{
    const bool is_stream =
        socket_number(fd, SO_TYPE) == SOCK_STREAM && socket_number(fd, SO_PROTOCOL) != IPPROTO_SCTP;
    return (struct descriptor){.kind = is_stream ? DESCRIPTOR_STREAM : DESCRIPTOR_PACKETS,
                               .has_error = socket_has_error(fd),
                               .is_local = socket_number(fd, SO_DOMAIN) == AF_UNIX,
                               .receive_ns = socket_timeout(fd, SO_RCVTIMEO),
                               .send_ns = socket_timeout(fd, SO_SNDTIMEO)};
}

// A pseudo-terminal's master shows the other end's settings, and does not obey them.
static struct descriptor describe_device(int fd, dev_t device)
{
    const dev_t zero = makedev(1, 5), urandom = makedev(1, 9), master = makedev(5, 2);
    struct termios settings;
    if (device == zero || device == urandom)
        return (struct descriptor){.kind = DESCRIPTOR_ENDLESS};
    if (tcgetattr(fd, &settings) < 0)
        return (struct descriptor){.kind = DESCRIPTOR_OTHER};
    const bool is_timed = device != master && !(settings.c_lflag & ICANON) && !settings.c_cc[VMIN];
    return (struct descriptor){.kind = DESCRIPTOR_TERMINAL,
                               .receive_ns = is_timed ? settings.c_cc[VTIME] * (NS_PER_SECOND / 10) : 0};
}

static struct descriptor describe(int fd)
{
    struct stat status;
    if (fstat(fd, &status) < 0)
        return (struct descriptor){.kind = DESCRIPTOR_UNKNOWN};
    switch (status.st_mode & S_IFMT) {
    case S_IFSOCK:
        return describe_socket(fd);
    case S_IFCHR:
        return describe_device(fd, status.st_rdev);
    case S_IFIFO:
        return (struct descriptor){.kind = DESCRIPTOR_PIPE};
    case S_IFREG:
        return (struct descriptor){.kind = DESCRIPTOR_FILE};
    default:
        return (struct descriptor){.kind = DESCRIPTOR_OTHER};
    }
}

struct descriptor descriptor_of(pid_t tid, uint64_t fd)
{
    const int copy = copy_from(tid, (int)fd);
    if (copy < 0)
        return (struct descriptor){.kind = DESCRIPTOR_UNKNOWN};
    struct descriptor descriptor = describe(copy);
    descriptor.blocks = !(fcntl(copy, F_GETFL) & O_NONBLOCK);
    close(copy);
    return descriptor;
}
