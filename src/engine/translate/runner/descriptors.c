#include "engine/translate/runner/descriptors.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/resource.h>

#include "engine/translate/runner/failure.h"
#include "engine/translate/runner/lock.h"
#include "engine/translate/runner/shared.h"

// Just past the usual limit, where most programs can never come. A higher one would make each fork slower.
enum { HIDING_PLACE = 1024 };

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

int64_t descriptors_dup2(struct thread *thread, struct call *call)
{
    struct process *process = thread->process;
    struct rlimit limit = {0};
    if ((int)call->arguments[1] != process->ledger_fd)
        return entry_call(call);
    SYSTEM(getrlimit, RLIMIT_NOFILE, &limit);
    lock_take();
    if ((int)call->arguments[1] == process->ledger_fd && (rlim_t)process->ledger_fd < limit.rlim_cur)
        process->ledger_fd = descriptors_hide(process->ledger_fd);
    lock_release();
    return entry_call(call);
}

int64_t descriptors_close_range(struct thread *thread, struct call *call)
{
    const uint32_t first = (uint32_t)call->arguments[0], last = (uint32_t)call->arguments[1];
    const uint32_t own = (uint32_t)thread->process->ledger_fd;
    if (own < first || own > last)
        return entry_call(call);
    // An empty part still has its flags checked and applied, on a number that cannot be open.
    const int64_t result = first < own ? SYSTEM(close_range, first, own - 1, call->arguments[2])
                                       : SYSTEM(close_range, UINT32_MAX, UINT32_MAX, call->arguments[2]);
    return result == 0 && own < last ? SYSTEM(close_range, own + 1, last, call->arguments[2]) : result;
}

// The same path leads to it from a process's folders fd and fdinfo.
static bool names_ledger(uint64_t folder, const char *name)
{
    char path[32] = "../fd/";
    struct stat file = {0};
    string_append(path, sizeof path, name);
    return SYSTEM(newfstatat, folder, path, &file, 0) == 0 && shared_is_ledger(&file);
}

// The kernel has just written the entries, so they can be read and written.
int64_t descriptors_getdents64(struct thread *thread, struct call *call)
{
    char name[16] = "";
    string_append_number(name, sizeof name, (uint64_t)thread->process->ledger_fd, 10);
    const int64_t size = entry_call(call);
    char *entries = pointer_to(call->arguments[1]);
    uint16_t length = 0;
    for (int64_t at = 0; at < size; at += length) {
        memcpy(&length, entries + at + offsetof(struct dirent64, d_reclen), sizeof length);
        if (!string_equal(entries + at + offsetof(struct dirent64, d_name), name) ||
            !names_ledger(call->arguments[0], name))
            continue;
        memmove(entries + at, entries + at + length, (size_t)(size - at - length));
        return size > length ? size - length : entry_call(call);
    }
    return size;
}
