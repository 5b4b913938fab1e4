// --within. A thread's window opens at the function's first instruction, unless it is open already, and
// closes when that call returns, or when the stack pointer is loaded from above it, as by longjmp or an
// exception. If a call that seemed to be left returns after all, it was a coroutine's, and no figure can be
// trusted.
#pragma once

#include "engine/translate/runner/thread.h"

void window_enter(struct thread *thread);

// The thread has returned to a watched address.
void window_note_return(struct thread *thread);

// The thread has loaded its stack pointer.
void window_note_stack(struct thread *thread);

// The thread, or its program, ends.
void window_abandon(struct thread *thread);
