#include "engine/trace/restart.h"

#include <errno.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>

#include "base/clock.h"
#include "engine/trace/timeout.h"

// The kernel's own code, which it turns into EINTR if a handler runs, and else into a restart.
enum { ERESTARTNOHAND = 514 };

// Any stop answers a request to stop, also the one at the call's entry, after which it waits again.
static const int64_t RETRY_NS = 10 * NS_PER_MS;

static bool is_same_call(const struct system_call *a, const struct system_call *b)
{
    return a->number == b->number && a->pc == b->pc && a->sp == b->sp;
}

static struct restart begin_following(pid_t tid, const struct system_call *call)
{
    const struct timeout timeout = timeout_of(tid, call);
    return (struct restart){.is_following = true,
                            .call = *call,
                            .deadline_ns = timeout.ns ? clock_now_ns() + timeout.ns : 0,
                            .timed_out = timeout.result};
}

static bool is_due(const struct restart *restart)
{
    return restart->deadline_ns && restart->deadline_ns <= clock_now_ns();
}

static void time_out(struct restart *restart, pid_t tid)
{
    registers_set_call_result(tid, restart->timed_out);
    restart->is_following = false;
}

void restart_if_interrupted(struct restart *restart, pid_t tid)
{
    struct system_call call;
    // An interrupted close has closed its file all the same.
    if (!registers_read_call(tid, &call) || call.result != -EINTR || call.number == SYS_close)
        return;
    if (!restart->is_following || !is_same_call(&restart->call, &call))
        *restart = begin_following(tid, &call);
    if (is_due(restart))
        time_out(restart, tid);
    else
        registers_set_call_result(tid, -ERESTARTNOHAND);
}

int64_t restart_wake_at(const struct restart *restart)
{
    if (!restart->is_following || !restart->deadline_ns)
        return 0;
    return restart->woken_ns ? restart->woken_ns + RETRY_NS : restart->deadline_ns;
}

void restart_wake(struct restart *restart, pid_t tid)
{
    const int64_t now = clock_now_ns(), time = restart_wake_at(restart);
    if (!time || time > now)
        return;
    restart->woken_ns = now;
    ptrace(PTRACE_INTERRUPT, tid, NULL, NULL);
}

// At its entry, a call's result is ENOSYS. A handler shows by the other calls that it makes, if only to
// return.
void restart_follow(struct restart *restart, pid_t tid)
{
    struct system_call call;
    restart->is_following = registers_read_call(tid, &call) && is_same_call(&restart->call, &call) &&
                            (call.result == -ENOSYS || call.result == -EINTR);
    // The stop at its exit answers `restart_wake`, so no other follows.
    if (restart->is_following && call.result == -EINTR && is_due(restart))
        time_out(restart, tid);
}
