// The program's signal actions, mask and alternate stack, and the system calls that set them.
#pragma once

#include "engine/translate/runner/entry.h"

#define HANDLER_DEFAULT 0
#define HANDLER_IGNORE 1
#define SS_DISARMS_ITSELF (1U << 31) // SS_AUTODISARM

// Takes FAULT_SIGNALS over from the kernel, after an exec or anything else that has reset all handlers.
void actions_start(struct process *process);

// Before an exec, which keeps ignored signals ignored, and after one that failed.
void actions_prepare_exec(const struct process *process);
void actions_resume(struct process *process);

// `actions_of` gives HANDLER_DEFAULT for a signal that the runner does not catch.
struct action actions_of(const struct process *process, int number);
int64_t actions_set(struct process *process, int number, struct action action);

// Makes the kernel do what it does by default.
void actions_surrender(int number);

bool actions_is_on_stack(const struct thread *thread, uint64_t stack);
int64_t actions_set_stack(struct thread *thread, const stack_t *wanted);

int64_t actions_sigaction(struct thread *thread, struct call *call);
int64_t actions_sigprocmask(struct thread *thread, struct call *call);
int64_t actions_sigaltstack(struct thread *thread, struct call *call);

// For sigsuspend, ppoll and the like, which wait under a mask of their own.
int64_t actions_wait(struct thread *thread, struct call *call);
