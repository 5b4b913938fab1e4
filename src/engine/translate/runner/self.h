// /proc/PID/exe leads to the runner in every process of the run. These make it lead to the program.
#pragma once

#include "engine/translate/runner/entry.h"

// The program's path if the path is such a link, or else NULL.
const char *self_program_behind(int folder, const char *path);

int64_t self_readlink(struct thread *thread, struct call *call); // readlinkat too

// For a call that opens or examines a file by its path: points it at the program, if it names such a link and
// would follow it.
void self_redirect(struct call *call);
