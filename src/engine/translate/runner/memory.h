// The system calls that change the program's memory. Each keeps the map and the translations true, and
// chooses the address where the program leaves that to the kernel.
#pragma once

#include "engine/translate/runner/entry.h"

// As mmap, for the loader as well as for the program.
int64_t memory_map(uint64_t address, uint64_t size, int protection, int flags, int fd, uint64_t offset);

void memory_start_heap(uint64_t address);

int64_t memory_mmap(struct thread *thread, struct call *call);
int64_t memory_munmap(struct thread *thread, struct call *call);
int64_t memory_mprotect(struct thread *thread, struct call *call); // pkey_mprotect too
int64_t memory_mremap(struct thread *thread, struct call *call);
int64_t memory_madvise(struct thread *thread, struct call *call);
int64_t memory_brk(struct thread *thread, struct call *call);
int64_t memory_shmat(struct thread *thread, struct call *call);
int64_t memory_shmdt(struct thread *thread, struct call *call);
