// The runner keeps one descriptor open, the ledger's: nothing else would survive a change of user, root
// folder and namespaces. The program cannot close, use or list it, and may take its number.
#pragma once

#include "engine/translate/runner/entry.h"

// Moves the descriptor out of the way, and gives its new number.
int descriptors_hide(int fd);

int64_t descriptors_dup2(struct thread *thread, struct call *call); // dup3 too
int64_t descriptors_close_range(struct thread *thread, struct call *call);
int64_t descriptors_getdents64(struct thread *thread, struct call *call);
