// A worker is a child of xstat that holds one benchmark's trial, and hands the results back in their stored
// form. So trials can run side by side, each with its own children, and a failure stays with its benchmark.
#pragma once

#include <sys/types.h>

#include "cli/trial.h"
#include "result/stored_suite.h"

struct worker {
    pid_t pid;
    int answer_fd;
};

struct answer {
    struct stored_suite sides; // a result for each job; none if the trial failed
    double alpha;
    const char *failure; // or NULL
    size_t failed_job;   // or NO_INDEX
};

// All that the options and jobs point to must be in `options->arena` or in `other`. `baseline` may be NULL.
bool worker_start(const struct options *options, const struct arena *other, const job_vec *jobs,
                  const struct side *baseline, struct worker *worker, struct error *error);

// After it has been reaped with that status.
struct answer worker_finish(struct worker *worker, int wait_status, struct arena *arena);
