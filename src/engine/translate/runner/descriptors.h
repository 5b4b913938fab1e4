// The runner keeps two descriptors open, the image's and the ledger's: nothing else would survive a change of
// user, root folder and namespaces. The program cannot close, use or list them, and may take their numbers.
#pragma once

#include "engine/translate/runner/entry.h"

static inline bool descriptors_are_own(const struct process *process, uint64_t fd)
{
    return (int)fd == process->fds.image || (int)fd == process->fds.ledger;
}

// Moves the descriptor out of the way, and gives its new number.
int descriptors_hide(int fd);
void descriptors_set_flags(const struct process *process, int flags);

int64_t descriptors_dup2(struct thread *thread, struct call *call); // dup3 too
int64_t descriptors_close_range(struct thread *thread, struct call *call);
int64_t descriptors_getdents64(struct thread *thread, struct call *call);
