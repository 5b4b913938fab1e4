// Keeps a side of a suite from using the user's own tree in place of its copy (see struct fence). A file is
// known by the kernel's name for its descriptor, so no link or relative path hides it. The first process that
// strays is stopped, before it can leave a cache there; the others stop at their next file.
#pragma once

#include "engine/translate/runner/entry.h"
#include "engine/translate/runner/thread.h"

// After each of the program's system calls.
void fence_check_call(const struct thread *thread, const struct call *call, int64_t result);

// For a file that the runner has opened on the program's behalf. `fd` may be negative.
void fence_check_file(int fd);
