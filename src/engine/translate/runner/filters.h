// A seccomp filter that the program installs holds for the runner's system calls too, and may kill the
// process for one of them. That must not pass for the program's own end, so the ledger counts the filtered
// processes that have yet to exit.
#pragma once

#include "engine/translate/runner/entry.h"

int64_t filters_install(struct thread *thread, struct call *call); // seccomp, or prctl with PR_SET_SECCOMP

// For a new process, which has its parent's filters, and for one that exits.
void filters_note_child(const struct process *process);
void filters_note_exit(struct process *process);
