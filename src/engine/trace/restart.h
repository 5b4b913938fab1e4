// A traced thread is woken by signals that it ignores, such as SIGCHLD, and by the tracer's requests to stop.
// Most system calls then start again, but epoll_wait, sigtimedwait, semop and a few more fail with EINTR.
// These functions make them start again too, unless a handler runs, which is when they fail untraced.
//
// It is not known how long such a call had waited, so it waits its whole time once more. It is followed to
// its end, so that further signals cannot put that off for ever.
#pragma once

#include "engine/trace/registers.h"

// One thread's. A zeroed one follows no call.
struct restart {
    bool is_following; // the thread is to be resumed with PTRACE_SYSCALL
    struct system_call call;
    int64_t deadline_ns; // or 0
};

// At a stop on the way to a signal's delivery, or one that the tracer asked for.
void restart_if_interrupted(struct restart *restart, pid_t tid);

// At a system call's entry or exit.
void restart_follow(struct restart *restart, pid_t tid);
