// Finds the one place in the running kernel at which a function's calls can be counted.
#pragma once

#include "base/error.h"

// `symbols` is the text of /proc/kallsyms, and `name` a function's name or its address. The answer is what a
// kprobe's definition calls that place.
const char *kernel_function_place(struct arena *arena, const char *symbols, const char *name,
                                  struct error *error);
