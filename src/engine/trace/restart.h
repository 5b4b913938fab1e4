// A traced thread is woken by signals that it ignores, such as SIGCHLD, and by the tracer's requests to stop.
// Most system calls then start again, but epoll_wait, sigtimedwait, semop and a few more fail with EINTR, and
// a transfer that is partly done returns its count so far. These functions make the first kind start again,
// and the second move the rest and return the sum, unless a handler runs, which is when they end untraced.
//
// The kernel does not tell how long such a call had waited, so its timeout counts from the first
// interruption. It is followed from then on, and ended when that has passed, however often it has started
// again.
#pragma once

#include "engine/trace/transfer.h"

enum restart_state {
    RESTART_NONE,
    RESTART_WAITING,  // a call that has done nothing starts again as it was
    RESTART_REWOUND,  // the registers are set for a piece of a transfer
    RESTART_IN_PIECE, // the thread has entered that
    RESTART_SHORT,    // a transfer has returned short, and the signal decides whether it goes on
    RESTART_OVER,     // the registers are the program's, and the count stands
};

// One thread's. A zeroed one follows no call.
struct restart {
    enum restart_state state; // unless NONE, the thread is to be resumed with PTRACE_SYSCALL
    struct system_call call;  // as the program made it; a transfer's result is the sum so far
    int64_t deadline_ns;      // or 0
    long timed_out;           // a wait's result then
    int64_t woken_ns;         // when it was last asked to stop for that; or 0
    struct transfer transfer;
    // A socket's error that a piece ran into. The whole would have left it to the next call.
    bool raised_sigpipe;
    long owed_error; // or 0
};

// At a stop on the way to a signal's delivery, or with 0 at one that the tracer asked for. Returns the signal
// to deliver.
int restart_if_interrupted(struct restart *restart, pid_t tid, int signal_number);

// When the call is next to be interrupted, so that it times out; or 0. `restart_wake` does so if it is time.
int64_t restart_wake_at(const struct restart *restart);
void restart_wake(struct restart *restart, pid_t tid);

// At a system call's entry or exit.
void restart_follow(struct restart *restart, pid_t tid);

// Ends a transfer with its count so far. For a thread that is to be let go, or that job control has stopped.
void restart_settle(struct restart *restart, pid_t tid);
