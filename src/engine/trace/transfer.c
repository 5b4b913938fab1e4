#include "engine/trace/transfer.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/param.h>
#include <sys/ptrace.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "engine/trace/descriptor.h"

// How the arguments give the bytes.
enum shape { BUFFER, VECTOR, MESSAGE, FROM_FILE, FROM_PIPE, RANDOM };

// The descriptors on which a call moves all or fails.
enum {
    STREAMS = 1 << DESCRIPTOR_STREAM,
    SINKS = STREAMS | 1 << DESCRIPTOR_PIPE | 1 << DESCRIPTOR_TERMINAL,
    STORES = STREAMS | 1 << DESCRIPTOR_FILE,
    ENDLESS = 1 << DESCRIPTOR_ENDLESS,
};

static const struct transfer_form {
    long number, piece_number;
    enum shape shape;
    unsigned kinds;
    bool receives;
    uint8_t fd, flags; // which arguments; 0 for no flags
} forms[] = {
    {SYS_write, SYS_write, BUFFER, SINKS, false, 0, 0},
    {SYS_writev, SYS_write, VECTOR, SINKS, false, 0, 0},
    {SYS_sendto, SYS_sendto, BUFFER, STREAMS, false, 0, 3},
    {SYS_sendmsg, SYS_sendto, MESSAGE, STREAMS, false, 0, 2},
    {SYS_recvfrom, SYS_recvfrom, BUFFER, STREAMS, true, 0, 3},
    {SYS_recvmsg, SYS_recvfrom, MESSAGE, STREAMS, true, 0, 2},
    {SYS_sendfile, SYS_sendfile, FROM_FILE, STORES, false, 0, 0},
    {SYS_splice, SYS_splice, FROM_PIPE, STREAMS, false, 2, 0},
    {SYS_read, SYS_read, BUFFER, ENDLESS, true, 0, 0},
    {SYS_readv, SYS_read, VECTOR, ENDLESS, true, 0, 0},
    {SYS_getrandom, SYS_getrandom, RANDOM, 0, true, 0, 0},
};

struct span {
    uint64_t address, bytes;
};

// 0 if it cannot be read.
static uint64_t peek(pid_t tid, uint64_t address)
{
    errno = 0;
    const long word = ptrace(PTRACE_PEEKDATA, tid, address, NULL);
    return errno ? 0 : (uint64_t)word;
}

static const struct transfer_form *form_of(long number)
{
    for (const struct transfer_form *form = forms; form < forms + LENGTH(forms); form++)
        if (form->number == number)
            return form;
    return NULL;
}

// Other flags, and control messages, do not mean the same for a part as for the whole.
static bool can_be_divided(const struct transfer_form *form, pid_t tid, const struct system_call *call)
{
    if (!form->flags)
        return true;
    const uint32_t flags = (uint32_t)call->arguments[form->flags];
    if (flags & ~(uint32_t)(MSG_WAITALL | MSG_NOSIGNAL | MSG_MORE | MSG_CMSG_CLOEXEC))
        return false;
    if (form->receives && !(flags & MSG_WAITALL))
        return false;
    return form->shape != MESSAGE || !peek(tid, call->arguments[1] + offsetof(struct msghdr, msg_control));
}

// TCP has one timeout for a whole send. A Unix socket has one for each buffer, and sendfile for each batch.
struct transfer transfer_of(pid_t tid, const struct system_call *call)
{
    const struct transfer_form *form = form_of(call->number);
    if (!form || !can_be_divided(form, tid, call))
        return (struct transfer){0};
    const struct transfer plain = {.form = form};
    if (!transfer_next(&plain, tid, call, (uint64_t)call->result).bytes)
        return (struct transfer){0};
    if (form->shape == RANDOM)
        return plain;
    const struct descriptor file = descriptor_of(tid, call->arguments[form->fd]);
    if (!file.blocks || file.has_error || !(form->kinds & 1U << file.kind))
        return (struct transfer){0};
    const bool is_spliced = form->shape == FROM_FILE || form->shape == FROM_PIPE;
    return (struct transfer){.form = form,
                             .timeout_ns = form->receives ? file.receive_ns : file.send_ns,
                             .progress_renews_timeout = !form->receives && (file.is_local || is_spliced),
                             .defers_errors = file.kind == DESCRIPTOR_STREAM && !is_spliced};
}

static struct span rest_of(uint64_t address, uint64_t bytes, uint64_t done)
{
    return (struct span){address + done, bytes - MIN(bytes, done)};
}

static struct span rest_of_element(pid_t tid, uint64_t vector, uint64_t count, uint64_t done)
{
    for (uint64_t i = 0; i < MIN(count, IOV_MAX); i++) {
        const uint64_t element = vector + i * sizeof(struct iovec);
        const uint64_t bytes = peek(tid, element + offsetof(struct iovec, iov_len));
        if (done < bytes)
            return rest_of(peek(tid, element + offsetof(struct iovec, iov_base)), bytes, done);
        done -= bytes;
    }
    return (struct span){0};
}

static struct span next_span(enum shape shape, pid_t tid, const uint64_t *arguments, uint64_t done)
{
    switch (shape) {
    case BUFFER:
        return rest_of(arguments[1], arguments[2], done);
    case VECTOR:
        return rest_of_element(tid, arguments[1], arguments[2], done);
    case MESSAGE:
        return rest_of_element(tid, peek(tid, arguments[1] + offsetof(struct msghdr, msg_iov)),
                               peek(tid, arguments[1] + offsetof(struct msghdr, msg_iovlen)), done);
    case FROM_FILE:
        return rest_of(0, arguments[3], done);
    case FROM_PIPE:
        return rest_of(0, arguments[4], done);
    case RANDOM:
        return rest_of(arguments[0], arguments[1], done);
    }
    return (struct span){0};
}

// The kernel has moved any file offsets on by itself.
static void aim(const struct transfer_form *form, struct span span, uint64_t *arguments)
{
    if (form->flags) {
        arguments[3] = arguments[form->flags];
        arguments[4] = arguments[5] = 0; // the peer's address
    }
    switch (form->shape) {
    case FROM_FILE:
        arguments[3] = span.bytes;
        break;
    case FROM_PIPE:
        // A splice that has moved something ends when its pipe is empty. The flag leaves the socket blocking.
        arguments[4] = span.bytes;
        arguments[5] |= SPLICE_F_NONBLOCK;
        break;
    case RANDOM:
        arguments[0] = span.address;
        arguments[1] = span.bytes;
        break;
    default:
        arguments[1] = span.address;
        arguments[2] = span.bytes;
    }
}

struct piece transfer_next(const struct transfer *transfer, pid_t tid, const struct system_call *call,
                           uint64_t done)
{
    // The kernel's MAX_RW_COUNT: no call moves more.
    const uint64_t most = (uint64_t)(INT_MAX & -getpagesize());
    struct span span = next_span(transfer->form->shape, tid, call->arguments, done);
    span.bytes = MIN(span.bytes, most - MIN(most, done));
    struct piece piece = {*call, span.bytes};
    piece.call.number = transfer->form->piece_number;
    aim(transfer->form, span, piece.call.arguments);
    return piece;
}
