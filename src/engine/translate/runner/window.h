// --within. A thread's window opens at the function's first instruction, unless it is open already, and
// closes when that call returns, or is left: by longjmp, an exception or a switch to another stack. If a call
// that was left returns after all, it was a coroutine's, and no figure can be trusted.
#pragma once

#include "engine/translate/runner/thread.h"

void window_enter(struct thread *thread);

// The thread has returned to a watched address.
void window_note_return(struct thread *thread);

// The thread has got a new stack pointer: with all its registers, or from an instruction that loads it.
void window_note_stack(struct thread *thread);
void window_note_load(struct thread *thread, bool is_from_memory);

// The thread, or its program, ends.
void window_abandon(struct thread *thread);
