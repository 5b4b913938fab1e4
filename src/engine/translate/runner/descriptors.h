// The runner keeps three descriptors open, the image's, the ledger's and the program's: nothing else would
// survive a change of user, root folder and namespaces. The program cannot close, use or list them, and may
// take their numbers.
#pragma once

#include "engine/translate/runner/entry.h"

static inline bool descriptors_are_own(const struct process *process, uint64_t fd)
{
    return (int)fd == process->fds[OWN_IMAGE] || (int)fd == process->fds[OWN_LEDGER] ||
           (int)fd == process->fds[OWN_PROGRAM];
}

// Moves the descriptor out of the way, and gives its new number. It keeps its flags.
int descriptors_hide(int fd);

// Whether those that a runner needs to start stay open in an exec.
void descriptors_keep_in_exec(const struct process *process, bool keep);

int64_t descriptors_dup2(struct thread *thread, struct call *call); // dup3 too
int64_t descriptors_close_range(struct thread *thread, struct call *call);
int64_t descriptors_getdents64(struct thread *thread, struct call *call);
