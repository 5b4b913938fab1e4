// A tracee's registers and debug registers, through ptrace. The thread must be in a ptrace stop. They are the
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
bool registers_call_resolver(pid_t tid, const struct registers *registers, uint64_t resolver,
                             uint64_t return_address);

// Code whose first instruction is replaced by a trap, and where a trap that has just fired stands.
uint64_t registers_with_trap(uint64_t code);
uint64_t registers_trap_address(const struct registers *registers);

// Makes the thread stop at `entry` (0 for nowhere), or, given a frame, when that call may have ended.
bool registers_watch(pid_t tid, uint64_t entry, const struct frame *frame);
enum frame_state registers_frame_state(pid_t tid, const struct registers *registers,
                                       const struct frame *frame);

// Makes the breakpoint that stopped the thread fire again before any instruction runs.
bool registers_repeat_stop(pid_t tid, const struct registers *registers);

// Whether a thread that stands on an armed breakpoint must be stepped off it with the breakpoint removed.
extern const bool registers_need_step;
