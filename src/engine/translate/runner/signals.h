// Signals. The kernel never runs a handler of the program's: it runs the runner's, on the runner's stack,
// which notes the signal as pending and brings the thread into the runner with the program's exact registers.
// There frames.h builds what the kernel would have built. Masks, actions and alternate stacks are therefore
// kept twice: as the program set them (actions.h), and as the kernel needs them.
#pragma once

#include "engine/translate/runner/thread.h"

#define SIGNAL_BIT(number) (UINT64_C(1) << ((number)-1))

#define UNBLOCKABLE (SIGNAL_BIT(SIGKILL) | SIGNAL_BIT(SIGSTOP))

// The runner catches these even if the program does not, to count exactly up to a crash, and to tell its own
// crashes from the program's. It also needs SIGSEGV for guards, and SIGTRAP to step.
#define FAULT_SIGNALS                                                                                        \
    (SIGNAL_BIT(SIGSEGV) | SIGNAL_BIT(SIGBUS) | SIGNAL_BIT(SIGILL) | SIGNAL_BIT(SIGFPE) | SIGNAL_BIT(SIGTRAP))

// The kernel's, which has a shorter mask than the C library's.
struct context {
    uint64_t flags, link;
    stack_t stack;
    mcontext_t machine;
    uint64_t mask;
};

void signals_read_registers(struct registers *registers, const mcontext_t *machine);
void signals_write_registers(const struct registers *registers, mcontext_t *machine);

// The mask that the kernel must have while the program has the thread's.
uint64_t signals_real_mask(struct thread *thread);
void signals_set_real_mask(uint64_t mask);

// Blocks every signal, unless one is pending; then the system call at hand must give CALL_NOT_STARTED.
bool signals_block_all(void);

// Hands a signal back to the kernel, for this thread.
void signals_put_back(const siginfo_t *info);
