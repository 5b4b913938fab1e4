#include "engine/trace/timeout.h"

#include <errno.h>
#include <linux/io_uring.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>

#include "base/clock.h"
#include "engine/trace/descriptor.h"

// Where a call's timeout is found, from one of its arguments.
enum place { NOWHERE, MILLISECONDS, TIMESPEC, RING_ARGUMENTS, RECEIVING, SENDING };

// A call with two descriptors has a row for each. The other is a file or a pipe, which has no timeout.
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
#ifdef SYS_semop
    {SYS_semop, 0, NOWHERE, 0},
#endif
    {SYS_semtimedop, 3, TIMESPEC, EAGAIN},
    {SYS_io_getevents, 4, TIMESPEC, 0},
    {SYS_io_pgetevents, 4, TIMESPEC, 0},
    {SYS_io_uring_enter, 4, RING_ARGUMENTS, ETIME},
    {SYS_read, 0, RECEIVING, EAGAIN},
    {SYS_readv, 0, RECEIVING, EAGAIN},
    {SYS_preadv2, 0, RECEIVING, EAGAIN},
    {SYS_recvfrom, 0, RECEIVING, EAGAIN},
    {SYS_recvmsg, 0, RECEIVING, EAGAIN},
    {SYS_recvmmsg, 0, RECEIVING, EAGAIN},
    {SYS_accept, 0, RECEIVING, EAGAIN},
    {SYS_accept4, 0, RECEIVING, EAGAIN},
    {SYS_write, 0, SENDING, EAGAIN},
    {SYS_writev, 0, SENDING, EAGAIN},
    {SYS_pwritev2, 0, SENDING, EAGAIN},
    {SYS_sendto, 0, SENDING, EAGAIN},
    {SYS_sendmsg, 0, SENDING, EAGAIN},
    {SYS_sendmmsg, 0, SENDING, EAGAIN},
    {SYS_sendfile, 0, SENDING, EAGAIN},
    {SYS_sendfile, 1, RECEIVING, EAGAIN},
    {SYS_splice, 0, RECEIVING, EAGAIN},
    {SYS_splice, 2, SENDING, EAGAIN},
    {SYS_connect, 0, SENDING, EAGAIN},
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

// A restart keeps an absolute time. One in a registered region, or behind a flag yet to come, is out of
// reach.
static bool read_ring_timeout(pid_t tid, uint32_t flags, uint64_t arguments, int64_t *ns)
{
    enum { ABSOLUTE = 1 << 5, REGISTERED = 1 << 6, FIRST_UNKNOWN = 1 << 8 };
    if (!(flags & IORING_ENTER_EXT_ARG) || flags & ABSOLUTE)
        return true;
    if (flags & REGISTERED || flags >= FIRST_UNKNOWN)
        return false;
    const uint64_t field = arguments + offsetof(struct io_uring_getevents_arg, ts);
    *ns = read_timespec(tid, (uint64_t)ptrace(PTRACE_PEEKDATA, tid, field, NULL));
    return true;
}

// A device that fails with EINTR may have a timeout of its own. A connection over a network goes on being
// made.
static bool read_file_timeout(pid_t tid, const struct system_call *call, const struct timed_call *timing,
                              struct timeout *timeout)
{
    const struct descriptor file = descriptor_of(tid, call->arguments[timing->argument]);
    timeout->ns = timing->place == RECEIVING ? file.receive_ns : file.send_ns;
    if (file.kind == DESCRIPTOR_TERMINAL)
        timeout->result = 0;
    if (call->number == SYS_connect && !file.is_local)
        timeout->result = -EINPROGRESS;
    return file.kind != DESCRIPTOR_UNKNOWN && file.kind != DESCRIPTOR_OTHER;
}

static bool read_timeout(pid_t tid, const struct system_call *call, const struct timed_call *timing,
                         struct timeout *timeout)
{
    const uint64_t argument = call->arguments[timing->argument];
    *timeout = (struct timeout){.result = -timing->timed_out};
    switch (timing->place) {
    case NOWHERE:
        return true;
    case MILLISECONDS:
        timeout->ns = (int)argument < 0 ? 0 : (int)argument * NS_PER_MS;
        return true;
    case TIMESPEC:
        timeout->ns = read_timespec(tid, argument);
        return true;
    case RING_ARGUMENTS:
        return read_ring_timeout(tid, (uint32_t)call->arguments[timing->argument - 1], argument,
                                 &timeout->ns);
    case RECEIVING:
    case SENDING:
        return read_file_timeout(tid, call, timing, timeout);
    }
    return false;
}

bool timeout_of(pid_t tid, const struct system_call *call, struct timeout *timeout)
{
    bool is_known = false;
    for (const struct timed_call *timing = timed_calls; timing < timed_calls + LENGTH(timed_calls);
         timing++) {
        if (timing->number != call->number)
            continue;
        is_known = read_timeout(tid, call, timing, timeout);
        if (!is_known || timeout->ns)
            break;
    }
    return is_known;
}
