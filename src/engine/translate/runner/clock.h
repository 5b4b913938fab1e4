// The wall clock under --deterministic. It starts at a fixed time when it is first read, and then runs as
// ever. Deadlines on it are shifted back for the kernel, and the times of files that the run has changed are
// shifted with it. The program gets no vDSO, so that it asks for the time by system calls.
#pragma once

#include <time.h>

#include "engine/translate/runner/entry.h"

// Points the call at a copy of the times that it passes, as the kernel's clock has them.
void clock_shift_arguments(struct call *call, struct timespec copy[2]);

// For a call that has succeeded. Gives its result.
int64_t clock_shift_results(const struct call *call, int64_t result);
