// Which files of two function tables are the same file, built twice. Those of one name are, whatever follows
// a library's ".so". Of the rest, a program is paired with the program, and a library with the library, with
// which it has the most functions in common: so ./old meets ./new.
#pragma once

#include "result/functions.h"

// For each file of each table, a number that it shares with those that are the same.
struct file_numbers {
    const size_t *before, *after;
};

struct file_numbers function_files_match(struct arena *arena, const struct function_table *before,
                                         const struct function_table *after);
