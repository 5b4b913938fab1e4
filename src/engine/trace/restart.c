#include "engine/trace/restart.h"

#include <errno.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>

#include "base/clock.h"

// The kernel's own code, which it turns into EINTR if a handler runs, and else into a restart.
enum { ERESTARTNOHAND = 514 };

static const struct timed_call {
    long number;
    size_t argument;      // its timeout
    bool in_milliseconds; // else it points to a timespec
    long timed_out;       // its result then
} timed_calls[] = {
#ifdef SYS_epoll_wait
    {SYS_epoll_wait, 3, true, 0},
#endif
#ifdef SYS_epoll_pwait2
    {SYS_epoll_pwait2, 3, false, 0},
#endif
    {SYS_epoll_pwait, 3, true, 0},       {SYS_rt_sigtimedwait, 2, false, -EAGAIN},
    {SYS_semtimedop, 3, false, -EAGAIN}, {SYS_io_getevents, 4, false, 0},
};

static const struct timed_call *timing_of(const struct system_call *call)
{
    for (size_t i = 0; i < LENGTH(timed_calls); i++)
        if (timed_calls[i].number == call->number)
            return &timed_calls[i];
    return NULL;
}

static int64_t deadline_of(pid_t tid, const struct system_call *call)
{
    const struct timed_call *timing = timing_of(call);
    if (!timing)
        return 0;
    const uint64_t timeout = call->arguments[timing->argument];
    if (timing->in_milliseconds)
        return (int)timeout < 0 ? 0 : clock_now_ns() + (int)timeout * NS_PER_MS;
    const long seconds = ptrace(PTRACE_PEEKDATA, tid, timeout, NULL);
    if (seconds < 0 || seconds > INT32_MAX)
        return 0;
    return clock_now_ns() + seconds * NS_PER_SECOND +
           ptrace(PTRACE_PEEKDATA, tid, timeout + sizeof seconds, NULL) % NS_PER_SECOND;
}

static bool is_same_call(const struct system_call *a, const struct system_call *b)
{
    return a->number == b->number && a->pc == b->pc && a->sp == b->sp;
}

void restart_if_interrupted(struct restart *restart, pid_t tid)
{
    struct system_call call;
    // An interrupted close has closed its file all the same.
    if (!registers_read_call(tid, &call) || call.result != -EINTR || call.number == SYS_close)
        return;
    if (!restart->is_following || !is_same_call(&restart->call, &call))
        *restart = (struct restart){true, call, deadline_of(tid, &call)};
    const bool is_due = restart->deadline_ns && restart->deadline_ns <= clock_now_ns();
    registers_set_call_result(tid, is_due ? timing_of(&call)->timed_out : -ERESTARTNOHAND);
    restart->is_following = !is_due;
}

// At its entry, a call's result is ENOSYS. A handler shows by the other calls that it makes, if only to
// return.
void restart_follow(struct restart *restart, pid_t tid)
{
    struct system_call call;
    restart->is_following = registers_read_call(tid, &call) && is_same_call(&restart->call, &call) &&
                            (call.result == -ENOSYS || call.result == -EINTR);
}
