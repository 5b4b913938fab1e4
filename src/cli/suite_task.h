// A task is one benchmark of a suite, with the options that hold for it: those at the top of the file, then
// its own, then the command line's, each overriding those before.
#pragma once

#include "cli/options.h"
#include "suite/suite_file.h"

struct task {
    struct options options;
    struct job job; // its folder is relative to the suite's
};

// Everything is copied into `arena`, except what `typed` holds. An error names its line.
bool task_make(struct arena *arena, const struct options *typed, const struct suite_file *suite,
               const struct suite_benchmark *benchmark, struct task *task, struct error *error);

// Finds each mistake that shows without running anything, in all of the suite's benchmarks.
bool task_check_all(const struct options *typed, const struct suite_file *suite, struct error *error);
