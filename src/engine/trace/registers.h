// A tracee's registers, through ptrace. The thread must be in a ptrace stop. They are the
// host's ABI, so this code alone is chosen by #if. Unless `registers_supported`, every function aborts.
#pragma once

#include <sys/types.h>

#include "base/arena.h"

extern const bool registers_supported;

struct registers {
    uint64_t pc, sp;
    uint64_t result; // of a function that has just returned
    uint64_t raw[40];
};

// A call in progress.
struct frame {
    uint64_t entry, sp, return_address; // as they were at its first instruction
};

enum frame_state {
    FRAME_ACTIVE,
    FRAME_RETURNED,
    FRAME_ABANDONED, // by longjmp or an exception
};

bool registers_read(pid_t tid, struct registers *registers);

// These three take the registers at a function's first instruction.
struct frame registers_frame(pid_t tid, const struct registers *registers);
bool registers_return(pid_t tid, const struct registers *registers);
bool registers_run_resolver(pid_t tid, const struct registers *registers, uint64_t resolver);

// Whether a call's end shows in the word that holds its return address being read. Else it shows at that
// address, and the entries stay watched: an arrival with no deeper stack shows that the call was left.
extern const bool registers_return_reads_stack;

// For a thread that one of those breakpoints has stopped.
enum frame_state registers_frame_state(pid_t tid, const struct registers *registers,
                                       const struct frame *frame);

// Makes a thread that stands at a breakpoint stop again before any instruction runs.
bool registers_repeat_stop(pid_t tid, const struct registers *registers);

// Whether the kernel is stepping the thread off a breakpoint. PTRACE_CONT would cancel that, and leave all
// its breakpoints off; PTRACE_SINGLESTEP does not, and the kernel keeps the step to itself.
bool registers_is_stepping(pid_t tid);

struct system_call {
    long number, result;
    uint64_t arguments[6], pc, sp;
};

// False outside a system call, and on arm64, where the result has replaced the first argument.
bool registers_read_call(pid_t tid, struct system_call *call);
bool registers_set_call_result(pid_t tid, long result);

// At a stop after a system call, whose `pc` this one has: the thread makes it next, or has just returned from
// it.
bool registers_begin_call(pid_t tid, const struct system_call *call);
bool registers_end_call(pid_t tid, const struct system_call *call);

// At a system call's entry: makes it this call, with its first three arguments.
bool registers_replace_call(pid_t tid, const struct registers *registers, const struct system_call *call);
