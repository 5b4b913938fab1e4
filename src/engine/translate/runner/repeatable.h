// --deterministic: the kernel's randomness comes from a fixed seed, and the clock is that of clock.h.
#pragma once

#include "engine/translate/runner/entry.h"

// Each process has a stream of its own, seeded from its parent's.
void repeatable_start(uint64_t seed);
uint64_t repeatable_seed(void);

// Makes a system call that needs nothing else of the runner.
int64_t repeatable_call(const struct call *call);
