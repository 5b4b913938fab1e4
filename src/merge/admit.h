// Which results can be merged at all. What stops only one figure's total is in totals.c.
#pragma once

#include "merge/merge.h"

// Checks the next file by itself and against those before it, and remembers it for the later ones.
bool admit_file(struct merger *merger, const char *path, const struct result *result, struct arena *scratch,
                struct error *error);
