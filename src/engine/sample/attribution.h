// Turns samples, which know only files and offsets, into a profile by function.
#pragma once

#include "base/notes.h"
#include "engine/profile.h"
#include "engine/sample/sample_table.h"
#include "machine/machine.h"

// Lists the `top` heaviest functions, and notes whatever makes their shares or names less than sure. The
// profile is in the table's arena.
const struct profile *attribution_make(struct machine *machine, const struct sample_table *table, size_t top,
                                       struct notes *notes);
