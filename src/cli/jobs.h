// The jobs that a command line names, and the way from a job to a subject that can be measured.
#pragma once

#include "cli/request.h"

// The one job of a call without --compare. It has no words if there is no command.
struct job jobs_only(const struct options *options);

// That job, or those of --compare, each with a name of its own and its parameters filled in.
bool jobs_of(const struct options *options, job_vec *jobs, struct error *error);

// One script that runs both, each in a shell of its own. Either may be NULL.
const char *jobs_join_hooks(struct arena *arena, const char *first, const char *second);

// Runs the job's set-up, with the streams of `command`. `interrupted_by` gets the signal that ended it, or 0.
bool jobs_set_up(const struct job *job, struct command command, int *interrupted_by, struct error *error);

// Gives a job that is one line its words, as a shell in its folder would, and moves any leading VAR=value
// among its variables. `all` are the jobs that it is compared with, itself included.
bool jobs_split(const struct options *options, const job_vec *all, struct job *job, struct error *error);
