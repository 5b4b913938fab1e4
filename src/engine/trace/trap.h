// A trap is a hardware breakpoint that stops one traced thread. It is a perf event, whose overflow sends the
// thread SIGSTOP, which the tracer discards. Unlike ptrace's breakpoints or a trap instruction, it leaves the
// program's code, signal mask and handlers alone, and it goes when xstat does.
//
// If xstat dies while such a SIGSTOP is on its way, the process would stop for good. So each process with
// traps has a lifeline: a pipe whose closing makes the kernel send it SIGCONT, before it detaches the
// tracees.
#pragma once

#include "base/error.h"
#include "perf/readings.h"

// Debug registers, on the CPUs that have most.
enum { BREAKPOINTS_MAX = 16 };

// A zeroed one is closed.
struct lifeline {
    bool is_open, is_muted;
    int ends[2];
};

struct trap_point {
    uint64_t address; // 0 for nowhere
    bool is_data;     // a word that is read or written, and not an instruction
};

// A zeroed one is closed.
struct trap {
    bool is_open;
    int fd;
    struct trap_point point;
    struct reading last; // its hits, and the thread's CPU time while it was set
};

// Whose trap it is.
struct trap_owner {
    pid_t tid, process;
    struct lifeline *lifeline;
};

// Sets or moves it; the thread may be running. Succeeds for a thread that is gone.
bool trap_set(struct trap *trap, const struct trap_owner *owner, struct trap_point point,
              struct error *error);
void trap_close(struct trap *trap);

// The hits since it was last asked. Any stop may be the first after a hit, as other signals overtake SIGSTOP,
// and SIGCONT cancels it.
uint64_t trap_take_hits(struct trap *trap);

// For a stopped thread: whether the signal that it is about to get is a trap's; whether one is yet to come.
bool trap_sent_signal(pid_t tid, int signal_number);
bool trap_has_signal_pending(pid_t tid);

// A process that job control has stopped is to stay so; whoever continues it cancels a trap's signal too.
void lifeline_mute(struct lifeline *lifeline, bool is_muted);

// Sends nothing. No trap's signal may be pending in the process.
void lifeline_close(struct lifeline *lifeline);

// False, with the reason why no more of `what` can be opened.
bool trap_fail_to_open(const char *what, int cause, struct error *error);
