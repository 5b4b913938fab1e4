// What the runner keeps for each of the program's threads. The GS segment points at it, which is how
// translated code reaches it without a register. Below it lies the runner's stack; above it, at RECORD_AT,
// the thread's record of the ledger.
#pragma once

#include <signal.h>

#include "engine/translate/ledger.h"
#include "engine/translate/runner/offsets.h"
#include "engine/translate/runner/system.h"

// As instructions number them.
enum reg { RAX, RCX, RDX, RBX, RSP, RBP, RSI, RDI, R8, R9, R10, R11, R12, R13, R14, R15, REGISTER_COUNT };

enum { FLAG_TRAP = 1 << 8, FLAG_DIRECTION = 1 << 10, FLAG_RESUME = 1 << 16 };

struct registers {
    uint64_t general[REGISTER_COUNT];
    uint64_t flags, pc;
};

// Instructions that follow one another, and are counted together.
struct span {
    uint64_t pc;
    uint64_t starts; // bit n is set if one starts at pc + n
    bool ends_in_branch, ends_in_syscall;
};

// A signal's handling, as the kernel's sigaction takes it.
struct action {
    uint64_t handler, flags, restorer, mask;
};

// The runner's descriptors; see descriptors.h.
enum own_fd { OWN_IMAGE, OWN_LEDGER, OWN_PROGRAM, OWN_COUNT };

// What threads share, but a child that shares only memory does not.
struct process {
    int fds[OWN_COUNT];
    bool is_filtered; // see filters.h
    struct action actions[NSIG];
};

// A signal that the kernel has given the runner, and the runner has yet to give the program.
struct pending {
    siginfo_t info;
    uint64_t error, trap, address; // as in the frame of a fault
};

// A call that has not returned yet.
struct open_call {
    uint64_t frame; // where its return address lies
    uint64_t function, returns_to;
};

struct allocated {
    uint64_t count, bytes;
};

// A call of an allocator that has not returned yet.
struct open_allocation {
    uint64_t frame, returns_to, size;
    struct allocated before; // the thread's sum when it began
    uint8_t shape;
};

enum { MOST_OPEN_ALLOCATIONS = 8 };

// See allocations.h.
struct allocations {
    struct allocated sum;
    size_t depth;
    struct open_allocation open[MOST_OPEN_ALLOCATIONS];
};

enum { MOST_PENDING = 8, MOST_RESOLVERS = 4, FP_STATE_BYTES = 16384 };

struct thread {
    uint64_t saved_rcx, saved_r11, saved_scratch; // while translated code borrows a register
    struct thread *self;
    uint64_t resume;       // the address in the cache to go on at
    uint32_t exit;         // why translated code was left: an enum exit, or a link
    bool in_engine;        // the program's registers are in `registers`
    uint8_t pending_count; // while nonzero, the kernel holds back further signals
    bool in_cache;         // it may hold addresses in the cache, which therefore cannot be emptied
    struct registers registers;

    struct process *process;
    int32_t task; // its id; 0 if it is in another namespace than those that it shares memory with
    uint32_t record;
    uint64_t clone_flags; // that made it, if it shares its memory
    bool is_debugged;     // it asked to be traced
    uint64_t scratch;     // a mapping that a successful exec leaves behind, or 0
    size_t scratch_size;

    // See signals.h.
    uint64_t mask;         // as the program sees it
    uint64_t waiting_mask; // that of the call, such as sigsuspend, that a pending signal interrupted
    bool was_waiting;
    uint64_t put_back; // signals that the runner needs, but has had to block for the program
    stack_t signal_stack;
    struct pending fault; // of the instruction at the pc; there is none if si_signo is 0
    uint8_t trap_length;  // nonzero if it is of the instruction of this length before the pc
    bool frame_is_bad;    // it is the fault, which would not happen again if it were dropped
    struct span cut;      // the block that a signal stopped at the pc; there is none if `starts` is 0
    bool cut_was_counted;

    // See window.h and sites.h.
    struct open_call window, resolvers[MOST_RESOLVERS];
    size_t resolver_count;
    uint64_t outside_before;   // what its record had outside windows when it got it
    uint64_t elsewhere_before; // threads_work_elsewhere when the window opened; 0 if that was not asked
    uint32_t windows_compared;
    bool has_ended;
    uint64_t saved_addends[2]; // while translated code counts a span inside the window
    uint64_t stack_before;     // the stack pointer, before it was last loaded

    struct allocations allocations;

    struct pending pending[MOST_PENDING];
    struct process own_process;
    uint64_t frame_flags, frame_segments; // as the kernel writes them in a signal's frame
    size_t fp_size;
    uint8_t fp_state[FP_STATE_BYTES];
    uint8_t handler_stack[2 * FP_STATE_BYTES]; // for the runner's signal handler
};

#define RECORD_AT ((sizeof(struct thread) + PAGE - 1) / PAGE * PAGE)

_Static_assert(offsetof(struct thread, self) == THREAD_SELF, "see offsets.h");
_Static_assert(offsetof(struct thread, resume) == THREAD_RESUME, "see offsets.h");
_Static_assert(offsetof(struct thread, exit) == THREAD_EXIT, "see offsets.h");
_Static_assert(offsetof(struct thread, in_engine) == THREAD_IN_ENGINE, "see offsets.h");
_Static_assert(offsetof(struct thread, pending_count) == THREAD_PENDING_COUNT, "see offsets.h");
_Static_assert(offsetof(struct thread, registers) == THREAD_REGISTERS, "see offsets.h");
_Static_assert(offsetof(struct thread, registers.flags) == THREAD_FLAGS, "see offsets.h");

static inline struct thread *thread_self(void)
{
    struct thread *self = NULL;
    __asm__("mov %%gs:%c1, %0" : "=r"(self) : "i"(THREAD_SELF));
    return self;
}

static inline stack_t thread_handler_stack(struct thread *thread)
{
    return (stack_t){.ss_sp = thread->handler_stack, .ss_size = sizeof thread->handler_stack};
}

static inline struct ledger_record *thread_record(struct thread *thread)
{
    return pointer_to((uint64_t)thread + RECORD_AT);
}
