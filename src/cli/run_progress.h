// The progress of -r, on the terminal that xstat shares with the command. It is drawn only between runs.
#pragma once

#include "cli/options.h"

struct run_progress {
    size_t runs;      // that are to be made; 0 if nothing is drawn
    int64_t spent_ns; // on the runs so far
    int64_t drawn_ns; // `spent_ns` at the last drawing, or 0
};

struct run_progress run_progress_for(const struct options *options);
void run_progress_advance(struct run_progress *progress, size_t done, int64_t run_ns);
void run_progress_end(const struct run_progress *progress);
