// The model CPU (see ../model.h), as the program asks about it. It passes for an Intel Haswell with one core,
// whose caches are those that Valgrind is given.
#pragma once

#include "engine/translate/runner/thread.h"

// Leaf 1's EDX, which the kernel also gives as AT_HWCAP.
#define CPU_OLD_FEATURES                                                                                     \
    (1U | bit_CMPXCHG8B | bit_CMOV | bit_MMX | bit_FXSAVE | bit_SSE | bit_SSE2 | 1U << 4 | 1U << 19)

void cpu_identify(struct registers *registers);              // CPUID
void cpu_trim_state_components(struct registers *registers); // after XGETBV
