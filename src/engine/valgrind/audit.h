// Checks that callgrind's dumps hold all of the command's work, once. A child starts with a copy of its
// parent's counts, and an exec drops them, so a dump must come just before each; it does only where callgrind
// sees the C library's function by name. Each dump says which range of its program's basic blocks it covers,
// so the ranges must fit together, and agree with the processes and programs that opened a log.
#pragma once

#include "engine/valgrind/callgrind.h"

// NULL if they do; else why not, as a clause.
const char *audit_gap(const dump_range_vec *ranges, size_t processes, size_t execs);

// Whether the file's code could tell callgrind to stop counting, or to forget its counts.
bool audit_is_steered_by(const char *path);
