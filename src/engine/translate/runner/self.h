// /proc/PID/exe leads to the runner in every process of the run. Each keeps its program open, so the link
// /proc/PID/fd/N can stand in for it, with all that the kernel does for such links.
#pragma once

#include "engine/translate/runner/entry.h"

enum { SELF_PATH_BYTES = 128 };

// If the path is such a link: writes the other, and gives true.
bool self_stand_in(const struct process *process, int folder, const char *path, char other[SELF_PATH_BYTES]);

// Does that to the path of a call that reads or follows links.
void self_redirect(const struct process *process, struct call *call, char other[SELF_PATH_BYTES]);
