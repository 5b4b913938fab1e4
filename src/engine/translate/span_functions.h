// Divides the spans of one file among its functions. A span may run past the end of a function, so it is cut
// where the function changes. A function's calls are the runs of its first instruction, less the branches
// that lead there from the function itself.
#pragma once

#include "engine/attribution.h"
#include "engine/translate/ledger_read.h"

struct file_spans {
    struct mapped_file *file;
    counted_span_vec spans;
};

// Appends each function that ran, with its part of `total`, which is one below TOTAL_FIRST_CALLS.
void span_functions_add(struct arena *arena, struct machine *machine, const struct file_spans *from,
                        size_t total, function_cost_vec *functions);
