#include "engine/translate/runner/descriptors.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/resource.h>

#include "engine/translate/runner/buffers.h"
#include "engine/translate/runner/failure.h"
#include "engine/translate/runner/lock.h"
#include "engine/translate/runner/shared.h"

// Just past the usual limit, where most programs can never come. A higher one would make each fork slower.
enum { HIDING_PLACE = 1024 };

// One that the program has reached is put well ahead of it.
int descriptors_hide(int fd)
{
    struct rlimit limit = {0};
    SYSTEM(getrlimit, RLIMIT_NOFILE, &limit);
    SYSTEM(setrlimit, RLIMIT_NOFILE, (&(struct rlimit){limit.rlim_max, limit.rlim_max}));
    const int command = SYSTEM(fcntl, fd, F_GETFD) & FD_CLOEXEC ? F_DUPFD_CLOEXEC : F_DUPFD;
    int64_t moved = -1;
    for (int64_t least = (int64_t)MIN(MAX(HIDING_PLACE, 2 * (rlim_t)fd), limit.rlim_max - 1);
         moved < 0 && least >= 0; least--)
        moved = SYSTEM(fcntl, fd, command, least);
    SYSTEM(setrlimit, RLIMIT_NOFILE, &limit);
    if (moved < 0)
        failure_stop(FAULT_UNSUPPORTED, "left no file descriptor for the engine", 0);
    SYSTEM(close, fd);
    return (int)moved;
}

void descriptors_keep_in_exec(const struct process *process, bool keep)
{
    SYSTEM(fcntl, process->fds[OWN_IMAGE], F_SETFD, keep ? 0 : FD_CLOEXEC);
    SYSTEM(fcntl, process->fds[OWN_LEDGER], F_SETFD, keep ? 0 : FD_CLOEXEC);
}

int64_t descriptors_dup2(struct thread *thread, struct call *call)
{
    int *fds = thread->process->fds;
    const int wanted = (int)call->arguments[1];
    struct rlimit limit = {0};
    if (!descriptors_are_own(thread->process, call->arguments[1]))
        return entry_call(call);
    SYSTEM(getrlimit, RLIMIT_NOFILE, &limit);
    lock_take();
    for (size_t i = 0; i < OWN_COUNT; i++)
        if (fds[i] == wanted && (rlim_t)wanted < limit.rlim_cur)
            fds[i] = descriptors_hide(wanted);
    lock_release();
    return entry_call(call);
}

// The lowest of the runner's descriptors from that number on; past any other if there is none.
static uint64_t next_own(const struct process *process, uint64_t first)
{
    uint64_t next = UINT64_MAX - 1;
    for (size_t i = 0; i < OWN_COUNT; i++)
        if ((uint64_t)process->fds[i] >= first)
            next = MIN(next, (uint64_t)process->fds[i]);
    return next;
}

// The first call closes nothing, but checks the flags, and unshares the table if they say so.
int64_t descriptors_close_range(struct thread *thread, struct call *call)
{
    const uint64_t last = (uint32_t)call->arguments[1], flags = call->arguments[2];
    uint64_t first = (uint32_t)call->arguments[0];
    const int64_t result = first > last ? -EINVAL : SYSTEM(close_range, UINT32_MAX, UINT32_MAX, flags);
    while (result == 0 && first <= last) {
        const uint64_t own = next_own(thread->process, first);
        if (first < own)
            SYSTEM(close_range, first, MIN(own - 1, last), flags);
        first = own + 1;
    }
    return result;
}

// The same path leads to the image from the folders fd and fdinfo of any process that has it where this one
// has.
static bool names_own(const struct process *process, uint64_t folder, const char *name)
{
    char path[32] = "../fd/";
    struct stat file = {0};
    if (!descriptors_are_own(process, string_take_number(&name)))
        return false;
    string_append_number(path, sizeof path, (uint64_t)process->fds[OWN_IMAGE], 10);
    return SYSTEM(newfstatat, folder, path, &file, 0) == 0 && shared_is_image(&file);
}

// Gives the size of the entries that are left.
static int64_t hide_entries(const struct process *process, uint64_t folder, char *entries, int64_t size)
{
    for (int64_t at = 0; at < size;) {
        uint16_t length = 0;
        const char *name = entries + at + offsetof(struct dirent64, d_name);
        memcpy(&length, entries + at + offsetof(struct dirent64, d_reclen), sizeof length);
        if (*name >= '1' && *name <= '9' && names_own(process, folder, name)) {
            size -= length;
            memmove(entries + at, entries + at + length, (size_t)(size - at));
        } else {
            at += length;
        }
    }
    return size;
}

// The kernel has just written the entries, so they can be read and written. None left would mean the end.
int64_t descriptors_getdents64(struct thread *thread, struct call *call)
{
    int64_t size = 0, left = 0;
    buffers_allow_writing(call);
    while (!left && (size = entry_call(call)) > 0)
        left = hide_entries(thread->process, call->arguments[0], pointer_to(call->arguments[1]), size);
    return size > 0 ? left : size;
}
