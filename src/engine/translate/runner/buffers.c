#include "engine/translate/runner/buffers.h"

#include <sys/socket.h>
#include <sys/uio.h>

#include "engine/translate/runner/guest.h"
#include "engine/translate/runner/pages.h"

static void allow_parts(uint64_t parts, size_t count)
{
    struct iovec part;
    for (size_t i = 0; i < MIN(count, UIO_MAXIOV) && guest_read(&part, parts + i * sizeof part, sizeof part);
         i++)
        pages_allow_writing((uint64_t)part.iov_base, part.iov_len);
}

static void allow_messages(uint64_t messages, size_t count)
{
    struct msghdr message;
    for (size_t i = 0; i < MIN(count, UIO_MAXIOV); i++, messages += sizeof(struct mmsghdr)) {
        if (!guest_read(&message, messages, sizeof message))
            return;
        pages_allow_writing(messages, sizeof(struct mmsghdr));
        pages_allow_writing((uint64_t)message.msg_name, message.msg_namelen);
        pages_allow_writing((uint64_t)message.msg_control, message.msg_controllen);
        allow_parts((uint64_t)message.msg_iov, message.msg_iovlen);
    }
}

// Any argument may point at a structure, or at an array whose length is the next.
static void allow_arguments(const struct call *call)
{
    enum { LARGEST_ITEM = 16, LARGEST_STRUCTURE = 512 };
    for (size_t i = 0; i < LENGTH(call->arguments); i++) {
        const uint64_t next = i + 1 < LENGTH(call->arguments) ? call->arguments[i + 1] : 0;
        if (call->arguments[i] >= 16 * PAGE)
            pages_allow_writing(call->arguments[i],
                                LARGEST_STRUCTURE + (next <= INT32_MAX ? next * LARGEST_ITEM : 0));
    }
}

// A lifted guard costs time, so calls that JITs make often, with stale addresses of code in their unused
// arguments, are left out.
void buffers_allow_writing(const struct call *call)
{
    const uint64_t *it = call->arguments;
    if (!pages_any_guarded())
        return;
    switch (call->number) {
    case SYS_futex:
    case SYS_write:
    case SYS_sched_yield:
        break;
    case SYS_read:
    case SYS_pread64:
        pages_allow_writing(it[1], it[2]);
        break;
    case SYS_readv:
    case SYS_preadv:
    case SYS_preadv2:
        allow_parts(it[1], it[2]);
        break;
    case SYS_recvmsg:
    case SYS_recvmmsg:
        allow_messages(it[1], call->number == SYS_recvmsg ? 1 : it[2]);
        break;
    default:
        allow_arguments(call);
    }
}
