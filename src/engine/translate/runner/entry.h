// The parts of the runner that are written in assembly (entry.S), and the C functions that they call.
#pragma once

#include "engine/translate/runner/thread.h"

// A system call of the program's.
struct call {
    uint64_t number, arguments[6];
};

// Translated code jumps here, having set the thread's `exit`.
void entry_leave_cache(void);

// Runs the program from the thread's registers, on the thread's own stack.
_Noreturn void entry_resume(void);

// Makes a call that a signal may interrupt: it may also give CALL_NOT_STARTED or CALL_TO_RESTART. A signal
// that finds the thread between the first two labels must send it to the third.
int64_t entry_call(const struct call *call);
extern const char entry_call_check[], entry_call_instruction[], entry_call_interrupted[], entry_call_end[];

// A clone that was given a new thread as its stack. The child starts in threads_begin.
int64_t entry_clone(const struct call *call);

// Clears the flag and ends the thread, without touching its stack in between.
_Noreturn void entry_exit_thread(bool *is_in_use, uint64_t status);

// Returns how many bytes were not copied. A fault at the first label must go on at the second.
size_t entry_copy(void *to, const void *from, size_t size);
extern const char entry_copy_instruction[], entry_copy_end[];

// Faults at the first label, so that the kernel saves the floating-point state.
void entry_save_fp(void);
extern const char entry_save_fp_instruction[], entry_save_fp_end[];

// Calls rt_sigreturn on a kernel's ucontext, which must keep the stack pointer and go on at the label.
void entry_load_fp(void *context, greg_t *stack_pointer);
extern const char entry_load_fp_end[];

// Calls function(argument), and keeps the program's vector registers from it.
void entry_call_with_vectors(void (*function)(void *), void *argument);

// The handler that the kernel runs, and where that returns to.
void entry_handle_signal(void);
void entry_return_from_signal(void);

// Called from there.
_Noreturn void start_runner(char **stack);
void signals_handle(int number, siginfo_t *info, void *context);
uint64_t dispatch(struct thread *thread);
void threads_begin(struct thread *thread);
