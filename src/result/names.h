// The functions that samples fell in.
#pragma once

#include "count/sample_table.h"
#include "machine/machine.h"

// For each hit, its function's name as the linker has it, or NULL.
void names_in_file(struct machine *machine, const struct sample_table *table, const index_vec *hits,
                   const char **names);

// `hits` must be in the order of their addresses.
void names_in_kernel(struct machine *machine, const struct sample_table *table, const index_vec *hits,
                     const char **names);
