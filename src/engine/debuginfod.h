// Downloads a debug file from the servers that DEBUGINFOD_URLS names, through libdebuginfod and its cache.
// A child process does it, because the libraries would make xstat larger, and with it the peak memory of each
// command that it forks afterwards.
#pragma once

#include "base/arena.h"

bool debuginfod_is_asked_for(void);

// Gives 0 and the file's path in the cache, or an errno: ENOENT if no server has it, ELIBACC without the
// library, and EINTR after a signal to stop, which stays pending. A terminal is told of `label` meanwhile.
int debuginfod_fetch(struct arena *arena, const char *build_id, const char *label, const char **path);
