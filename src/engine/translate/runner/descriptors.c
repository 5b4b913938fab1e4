#include "engine/translate/runner/descriptors.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/resource.h>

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
    int64_t moved = -1;
    for (int64_t least = (int64_t)MIN(MAX(HIDING_PLACE, 2 * (rlim_t)fd), limit.rlim_max - 1);
         moved < 0 && least >= 0; least--)
        moved = SYSTEM(fcntl, fd, F_DUPFD, least);
    SYSTEM(setrlimit, RLIMIT_NOFILE, &limit);
    if (moved < 0)
        failure_stop(FAULT_UNSUPPORTED, "left no file descriptor for the engine", 0);
    SYSTEM(close, fd);
    return (int)moved;
}

void descriptors_set_flags(const struct process *process, int flags)
{
    SYSTEM(fcntl, process->fds.image, F_SETFD, flags);
    SYSTEM(fcntl, process->fds.ledger, F_SETFD, flags);
}

int64_t descriptors_dup2(struct thread *thread, struct call *call)
{
    struct own_fds *fds = &thread->process->fds;
    const int wanted = (int)call->arguments[1];
    struct rlimit limit = {0};
    if (!descriptors_are_own(thread->process, call->arguments[1]))
        return entry_call(call);
    SYSTEM(getrlimit, RLIMIT_NOFILE, &limit);
    lock_take();
    int *own = wanted == fds->image ? &fds->image : &fds->ledger;
    if (*own == wanted && (rlim_t)wanted < limit.rlim_cur)
        *own = descriptors_hide(wanted);
    lock_release();
    return entry_call(call);
}

// The first call closes nothing, but checks the flags, and unshares the table if they say so.
int64_t descriptors_close_range(struct thread *thread, struct call *call)
{
    const struct own_fds fds = thread->process->fds;
    const uint32_t own[] = {(uint32_t)MIN(fds.image, fds.ledger), (uint32_t)MAX(fds.image, fds.ledger)};
    const uint32_t last = (uint32_t)call->arguments[1];
    const uint64_t flags = call->arguments[2];
    uint32_t first = (uint32_t)call->arguments[0];
    const int64_t result = first > last ? -EINVAL : SYSTEM(close_range, UINT32_MAX, UINT32_MAX, flags);
    if (result < 0)
        return result;
    for (size_t i = 0; i < LENGTH(own); i++) {
        if (own[i] < first || own[i] > last)
            continue;
        if (first < own[i])
            SYSTEM(close_range, first, own[i] - 1, flags);
        first = own[i] + 1;
    }
    return first > last ? 0 : SYSTEM(close_range, first, last, flags);
}

// The same path leads to it from a process's folders fd and fdinfo.
static bool names_own(const struct process *process, uint64_t folder, const char *name)
{
    char path[32] = "../fd/";
    struct stat file = {0};
    string_append(path, sizeof path, name);
    return descriptors_are_own(process, string_take_number(&name)) &&
           SYSTEM(newfstatat, folder, path, &file, 0) == 0 &&
           (shared_is_image(&file) || shared_is_ledger(&file));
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
    while (!left && (size = entry_call(call)) > 0)
        left = hide_entries(thread->process, call->arguments[0], pointer_to(call->arguments[1]), size);
    return size > 0 ? left : size;
}
