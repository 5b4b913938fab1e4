// File names that differ by host, process or rank: %h, %p and %q{VARIABLE}, with %% for a %.
#pragma once

#include "base/error.h"
#include "base/text.h"

// The name that the pattern gives in this process. A name with any other % is no pattern, and is returned as
// it is. NULL if a value is missing, or would lead to another folder.
const char *file_pattern_expand(struct arena *arena, const char *pattern, struct error *error);

// Whether it is a pattern whose name depends on the host, the process or a variable.
bool file_pattern_varies(const char *pattern);

// Whether a pattern may give two processes of one host different names: it has %p, or a variable that
// `is_common` does not know to be the same in both.
bool file_pattern_tells_apart(struct arena *arena, const char *pattern,
                              bool (*is_common)(const char *variable));

// In a name that is no pattern although it has %h or %p, the % that spoils it; else NULL.
const char *file_pattern_spoiler(const char *name);
