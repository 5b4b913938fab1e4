// Counting. A block adds all of its instructions to its thread's record at one point on its way, and what a
// signal keeps from running is taken back.
#pragma once

#include "engine/translate/runner/emit.h"

// These add to the cache's code what counts the span, and any call that arrives at it; they need the lock.
// The first changes the flags, the second the register.
void counts_emit(const struct span *span);
void counts_emit_through(const struct span *span, enum reg reg);

// Settles the thread's `cut`. Both take the lock.
void counts_settle_cut(struct thread *thread);

// Moves the pc back over an instruction that was counted, and has not run after all.
void counts_step_back(struct thread *thread, uint8_t length, bool is_syscall);

static inline void counts_add(struct thread *thread, uint32_t total, int64_t amount)
{
    thread_record(thread)->totals[total].lanes[0] += (uint64_t)amount;
}
