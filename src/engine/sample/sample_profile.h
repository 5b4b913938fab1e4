// Turns a table of samples into a profile by function.
#pragma once

#include "engine/sample/sample_table.h"

// Lists the `top` heaviest functions, and notes whatever makes their shares or names less than sure. The
// profile is in the table's arena.
const struct profile *sample_profile_make(const struct setup *setup, const struct sample_table *table);
