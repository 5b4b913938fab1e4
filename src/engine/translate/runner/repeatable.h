// --deterministic: the kernel's randomness comes from a fixed seed, and the wall clock starts at a fixed time
// when it is first read. The clock then runs as ever, so deadlines on it are shifted back for the kernel. The
// program gets no vDSO, so that it asks for the time by system calls.
#pragma once

#include "engine/translate/runner/entry.h"

// Each process has a stream of its own, seeded from its parent's.
void repeatable_start(uint64_t seed);
uint64_t repeatable_seed(void);

// Makes a system call that needs nothing else of the runner.
int64_t repeatable_call(struct call *call);
