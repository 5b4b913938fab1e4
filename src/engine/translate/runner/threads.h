// Threads and children. Whatever shares the process's memory gets a struct thread of its own and uses the
// same cache; a forked child keeps its copy of both. Each counts into a record of its own.
#pragma once

#include "engine/translate/runner/entry.h"

#define NEW_RECORD UINT32_MAX

// Makes the caller the process's first thread, with the record that it had before an exec, or a new one.
struct thread *threads_start(const int fds[OWN_COUNT], uint32_t record);

// For a thread's `task`.
bool threads_is_dead(int32_t task);

// The instructions that the process's other threads have run outside windows, plus 1. It takes the lock.
uint64_t threads_work_elsewhere(const struct thread *thread);

// These need the lock.
bool threads_are_several(void);
bool threads_any_in_cache(void);
void threads_give_back_room(void); // of their records, after shared_drop_spans

int64_t threads_clone(struct thread *thread, struct call *call); // fork, vfork and clone3 too
int64_t threads_exit(struct thread *thread, struct call *call);  // exit_group too
