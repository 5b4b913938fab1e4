// The program's system calls. The runner makes each on its behalf, most of them unchanged.
#pragma once

#include "engine/translate/runner/thread.h"

// For a thread whose pc is just past the instruction.
void syscalls_run(struct thread *thread);
