// A traced thread is woken by signals that it ignores, such as SIGCHLD, and by the tracer's requests to stop.
// Most system calls then start again, but epoll_wait, sigtimedwait, semop and a few more fail with EINTR.
// These functions make them start again too, unless a handler runs, which is when they fail untraced.
//
// The kernel does not tell how long such a call had waited, so its timeout counts from the first
// interruption. It is followed from then on, and ended when that has passed, however often it has started
// again.
#pragma once

#include "engine/trace/registers.h"

// One thread's. A zeroed one follows no call.
struct restart {
    bool is_following; // the thread is to be resumed with PTRACE_SYSCALL
    struct system_call call;
    int64_t deadline_ns; // or 0
    long timed_out;      // its result then
    int64_t woken_ns;    // when it was last asked to stop for that; or 0
};

// At a stop on the way to a signal's delivery, or one that the tracer asked for.
void restart_if_interrupted(struct restart *restart, pid_t tid);

// When the call is next to be interrupted, so that it times out; or 0. `restart_wake` does so if it is time.
int64_t restart_wake_at(const struct restart *restart);
void restart_wake(struct restart *restart, pid_t tid);

// At a system call's entry or exit.
void restart_follow(struct restart *restart, pid_t tid);
