// Samples as rows: the functions that had the most.
#pragma once

#include "count/sample_table.h"
#include "result/result.h"

void profile_add_rows(struct machine *machine, const struct sample_table *table, size_t top,
                      struct result *result, struct notes *notes);
