// The kernel puts the vDSO at a random address, and the loader's count depends on where it lies among the
// libraries. So the program gets a copy at VDSO_AT, whose translation reads the kernel's data where that is.
#pragma once

#include "engine/translate/runner/layout.h"

// Needs the lock.
void vdso_copy(uint64_t original);

// The address that an instruction at the pc means by one that it computes from its own.
uint64_t vdso_redirect(uint64_t pc, uint64_t address);
