// Counting. A block adds all of its instructions to its thread's record at one point on its way, and what a
// signal keeps from running is taken back.
#pragma once

#include "engine/translate/runner/emit.h"

// These add to the cache's code what counts the span, and any call that arrives at it; they need the lock.
// The first changes the flags, the second the register.
void counts_emit(const struct span *span);
void counts_emit_through(const struct span *span, enum reg reg);

// A conditional branch that is a reentry takes its call back in any case, and where it is not taken, undoes
// that.
bool counts_has_reentry_if_taken(uint64_t pc);
void counts_emit_not_taken(uint64_t pc);

// Settles the thread's `cut`. Both take the lock.
void counts_settle_cut(struct thread *thread);

// Moves the pc back over an instruction that was counted, and has not run after all.
void counts_step_back(struct thread *thread, uint8_t length, bool is_syscall);

static inline void counts_add(struct thread *thread, uint32_t total, int64_t amount)
{
    thread_record(thread)->totals[total].lanes[0] += (uint64_t)amount;
}
