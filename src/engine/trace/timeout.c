#include "engine/trace/timeout.h"

#include <errno.h>
#include <linux/io_uring.h>
#include <sys/ptrace.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/clock.h"
#include "machine/process.h"

// Where a call's timeout is found, from one of its arguments.
enum place { MILLISECONDS, TIMESPEC, RING_ARGUMENTS, RECEIVING_SOCKET, SENDING_SOCKET };

static const struct timed_call {
    long number;
    size_t argument;
    enum place place;
    int timed_out; // its errno then, or 0
} timed_calls[] = {
#ifdef SYS_epoll_wait
    {SYS_epoll_wait, 3, MILLISECONDS, 0},
#endif
#ifdef SYS_epoll_pwait2
    {SYS_epoll_pwait2, 3, TIMESPEC, 0},
#endif
    {SYS_epoll_pwait, 3, MILLISECONDS, 0},
    {SYS_rt_sigtimedwait, 2, TIMESPEC, EAGAIN},
    {SYS_semtimedop, 3, TIMESPEC, EAGAIN},
    {SYS_io_getevents, 4, TIMESPEC, 0},
    {SYS_io_uring_enter, 4, RING_ARGUMENTS, ETIME},
    {SYS_read, 0, RECEIVING_SOCKET, EAGAIN},
    {SYS_readv, 0, RECEIVING_SOCKET, EAGAIN},
    {SYS_recvfrom, 0, RECEIVING_SOCKET, EAGAIN},
    {SYS_recvmsg, 0, RECEIVING_SOCKET, EAGAIN},
    {SYS_recvmmsg, 0, RECEIVING_SOCKET, EAGAIN},
    {SYS_accept, 0, RECEIVING_SOCKET, EAGAIN},
    {SYS_accept4, 0, RECEIVING_SOCKET, EAGAIN},
    {SYS_write, 0, SENDING_SOCKET, EAGAIN},
    {SYS_writev, 0, SENDING_SOCKET, EAGAIN},
    {SYS_sendto, 0, SENDING_SOCKET, EAGAIN},
    {SYS_sendmsg, 0, SENDING_SOCKET, EAGAIN},
    {SYS_sendmmsg, 0, SENDING_SOCKET, EAGAIN},
    {SYS_sendfile, 0, SENDING_SOCKET, EAGAIN},
    {SYS_connect, 0, SENDING_SOCKET, EAGAIN},
};

// One that cannot be read, or that would overflow, is as good as none.
static int64_t duration_ns(long seconds, long nanoseconds)
{
    return seconds < 0 || seconds > INT32_MAX ? 0 : seconds * NS_PER_SECOND + nanoseconds % NS_PER_SECOND;
}

static int64_t read_timespec(pid_t tid, uint64_t address)
{
    return duration_ns(ptrace(PTRACE_PEEKDATA, tid, address, NULL),
                       ptrace(PTRACE_PEEKDATA, tid, address + sizeof(long), NULL));
}

// Later flags make the time absolute, which a restart keeps, or move it elsewhere.
static int64_t read_ring_timeout(pid_t tid, uint64_t flags, uint64_t arguments)
{
    if (!(flags & IORING_ENTER_EXT_ARG) || flags >= IORING_ENTER_EXT_ARG << 2)
        return 0;
    const uint64_t field = arguments + offsetof(struct io_uring_getevents_arg, ts);
    return read_timespec(tid, (uint64_t)ptrace(PTRACE_PEEKDATA, tid, field, NULL));
}

// Leaves `value` alone if it cannot be read.
static void read_socket_option(pid_t tid, int fd, int option, void *value, socklen_t size)
{
    const int process = (int)syscall(SYS_pidfd_open, process_of_thread(tid), 0);
    if (process < 0)
        return;
    const int copy = (int)syscall(SYS_pidfd_getfd, process, fd, 0);
    close(process);
    if (copy < 0)
        return;
    getsockopt(copy, SOL_SOCKET, option, value, &size);
    close(copy);
}

static int64_t read_socket_timeout(pid_t tid, int fd, int option)
{
    struct timeval time = {0};
    read_socket_option(tid, fd, option, &time, sizeof time);
    return duration_ns(time.tv_sec, time.tv_usec * 1000);
}

// A connection over a network goes on being made.
static long result_of(pid_t tid, const struct system_call *call, const struct timed_call *timing)
{
    int domain = AF_UNIX;
    if (call->number == SYS_connect)
        read_socket_option(tid, (int)call->arguments[0], SO_DOMAIN, &domain, sizeof domain);
    return domain == AF_UNIX ? -timing->timed_out : -EINPROGRESS;
}

static int64_t read_timeout(pid_t tid, const struct system_call *call, const struct timed_call *timing)
{
    const uint64_t argument = call->arguments[timing->argument];
    switch (timing->place) {
    case MILLISECONDS:
        return (int)argument < 0 ? 0 : (int)argument * NS_PER_MS;
    case TIMESPEC:
        return read_timespec(tid, argument);
    case RING_ARGUMENTS:
        return read_ring_timeout(tid, call->arguments[timing->argument - 1], argument);
    case RECEIVING_SOCKET:
        return read_socket_timeout(tid, (int)argument, SO_RCVTIMEO);
    case SENDING_SOCKET:
        return read_socket_timeout(tid, (int)argument, SO_SNDTIMEO);
    }
    return 0;
}

struct timeout timeout_of(pid_t tid, const struct system_call *call)
{
    for (const struct timed_call *timing = timed_calls; timing < timed_calls + LENGTH(timed_calls); timing++)
        if (timing->number == call->number)
            return (struct timeout){read_timeout(tid, call, timing), result_of(tid, call, timing)};
    return (struct timeout){0};
}
