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
    bool shows_progress;
};

struct trial_result {
    struct comparison comparison; // it has no sides if no round was finished
    int interrupted_by;
    size_t failed_job; // after an error, the one that it came from; or NO_INDEX
};

// Unless the options choose their own events, the baseline's figures are measured again, by its engine.
bool trial_adopt_baseline(const struct side *baseline, struct options *options, struct error *error);

bool trial_hides_output(const struct options *options);

// The limits that a result is held to. `base` is NULL if there is nothing to set it against.
limit_vec trial_limits(struct arena *arena, const struct options *options, const struct result *base,
                       const struct result *measured);

// Sets the jobs up, and opens a benchmark for each. Close the trial even if this fails, which it also does
// when it is interrupted.
bool trial_open(struct trial *trial, const job_vec *jobs, struct command streams, struct trial_result *result,
                struct error *error);
void trial_close(const struct trial *trial);

// A command that fails gives an error with the status EXIT_CANNOT_JUDGE, or with its own if nothing is
// judged. With that status the result still has a comparison, whose sides hold the failure and no rows.
bool trial_run(const struct trial *trial, struct arena *arena, struct trial_result *result,
               struct error *error);
