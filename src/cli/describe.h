// A job in words.
#pragma once

#include "cli/job.h"

// Fills in what all of the job's results share, and notes what will not be as typed.
void describe_job(struct job *job, char *const *argv);

// The command line that would count by simulation what there is no PMU for; or NULL.
const char *describe_simulation(const struct job *job);

// "exited with status 3", "was killed by SIGSEGV (Segmentation fault)".
const char *describe_failure(struct arena *arena, const struct outcome *outcome);
