// Judged commands that a shell runs. A shell's status is only that of its last command, so a step
// before it, or an earlier stage of a pipeline, could fail unseen and make the rest look fast.
#pragma once

#include "run/job.h"

// The words that run `text`, one of the jobs' commands. All get the same shell.
string_vec shell_command(struct arena *arena, const job_vec *jobs, const char *text);

// Whether the words are those of `sh -c SCRIPT`, or the like.
bool shell_runs_script(const string_vec *words);

// Whether a shell says, in the stderr that this file holds, that it could not run something.
bool shell_has_complained(int captured_fd);
