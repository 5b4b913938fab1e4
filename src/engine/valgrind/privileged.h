// Finds the set-uid, set-gid and capability-bearing programs that a command may start, which Valgrind must be
// told of before it runs. The whole file system is too large to search, so some may be missed.
#pragma once

#include "base/text.h"

// Their names, without folders. It looks on the PATH, at each path that the command's words, its scripts or
// the environment mention, below the current folder, and where systems keep such helpers.
string_vec privileged_names(struct arena *arena, char *const *argv);
