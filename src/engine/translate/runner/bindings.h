// Finds the counted functions in each file that is mapped as code. A name that was typed without a file
// means, in each process, what the loader would bind it to: the program's own function, or else the first
// library's.
#pragma once

#include <sys/stat.h>

#include "engine/translate/runner/regions.h"

// Needs the lock. The first file is the program.
void bindings_add_sites(const struct region *region, int fd, const struct stat *file);

// For a program that loads no libraries, once it has been mapped.
void bindings_note_static_program(void);
