// Which of the distribution's packages has a stripped file's symbols. It runs no program: it reads dpkg's
// lists of files, or the note in which rpm's distributions name a file's package.
#pragma once

#include "symbols/mapped_file.h"

// Such as "gzip-dbgsym"; NULL if the file is from no package, or no symbols were kept when it was built.
const char *debug_package_of(struct arena *arena, struct machine *machine, const struct mapped_file *file);
