// Runs one or more commands round after round, in a random order, until there is an answer or no more time.
#pragma once

#include "cli/job.h"
#include "judge/comparison.h"

struct contest {
    const struct options *options;
    VEC(struct job *) jobs;
    struct comparison question; // any side that is not run (a baseline), and the limits
    int captured_stderr;        // the file that the commands' stderr goes to, or NO_FD
    bool shows_progress;

    struct comparison answer; // it has no sides if no round was finished
    int interrupted_by;
};

// A command that fails gives an error with the status EXIT_CANNOT_JUDGE, or with its own if nothing is
// judged.
bool contest_run(struct contest *contest, struct error *error);
