// A trial repeats one or more benchmarks until the stopping rule has its answer, and judges them: against
// each other, against a baseline, or against their limits alone.
#pragma once

#include "cli/options.h"
#include "judge/stopping.h"
#include "run/benchmark.h"

struct trial {
    const struct options *options;
    struct benchmark *benchmarks;
    size_t count;
    const struct side *baseline; // or NULL
    limit_vec limits;
    bool shows_progress;
};

struct trial_result {
    struct comparison comparison; // it has no sides if no round was finished
    int interrupted_by;
};

// A command that fails gives an error with the status EXIT_CANNOT_JUDGE, or with its own if nothing is
// judged. With that status the result still has a comparison, whose sides hold the failure and no rows.
bool trial_run(const struct trial *trial, struct arena *arena, struct trial_result *result,
               struct error *error);
