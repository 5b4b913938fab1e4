// File names that differ by host, process or rank: %h, %p and %q{VARIABLE}, with %% for a %.
#pragma once

#include "base/error.h"

// The name that the pattern gives in this process. A name with any other % is no pattern, and is returned as
// it is. NULL if a value is missing, or would lead to another folder.
const char *file_pattern_expand(struct arena *arena, const char *pattern, struct error *error);

// Whether it is a pattern whose name depends on the host, the process or a variable.
bool file_pattern_varies(const char *pattern);
