// read_bytes and written_bytes: what the program's own system calls moved. They are the calls that the kernel
// counts in /proc/PID/io, so the figures mean the same as without simulation.
#pragma once

#include "engine/translate/runner/thread.h"

void transfers_count(struct thread *thread, uint64_t number, int64_t result);
