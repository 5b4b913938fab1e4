// Reads and writes the program's memory as the kernel would for a system call: a bad address is a failure,
// not a crash. SIGSEGV must not be blocked.
#pragma once

#include "engine/translate/runner/system.h"

bool guest_read(void *to, uint64_t from, size_t size);

// The caller must not hold the lock.
bool guest_write(uint64_t to, const void *from, size_t size);

// 0, -EFAULT, or -ENAMETOOLONG if it does not fit.
int guest_read_string(char *to, uint64_t from, size_t size);
