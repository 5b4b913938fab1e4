// Writes into each thread's record whose it is, if the orders ask for counts by task.
#pragma once

#include "engine/translate/runner/thread.h"

// For a thread that has just got a new record. `parent` is its creator's entry.
void identity_inherit(struct thread *thread, struct ledger_task parent, bool is_thread);

// These are called by the thread itself: once it runs, after an exec, and when its name may have changed.
void identity_note_id(struct thread *thread);
void identity_note_exec(struct thread *thread);
void identity_note_name(struct thread *thread);
