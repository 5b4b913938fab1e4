// Finds the functions that allocate, by name, in each file that is mapped as code, and tells the ledger of a
// program whose allocator is not among them.
#pragma once

#include <sys/stat.h>

#include "engine/translate/runner/regions.h"

// Where a function has the size, and how it says that it succeeded.
enum allocator_shape {
    SHAPE_SIZE_FIRST,     // malloc
    SHAPE_SIZE_SECOND,    // realloc, memalign
    SHAPE_ARRAY_FIRST,    // calloc
    SHAPE_ARRAY_SECOND,   // reallocarray
    SHAPE_POSIX_MEMALIGN, // the only one that returns no pointer
    SHAPE_STRING,         // strdup
    SHAPE_COUNT,
};

// Needs the lock. The first file is the program.
void allocators_add_sites(const struct region *region, int fd, const struct stat *file);

// For a program that loads no libraries, once it has been mapped.
void allocators_note_static_program(void);
