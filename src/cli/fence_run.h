// Only the builtin engine sees which files a side opens (see struct fence). Where another has measured, each
// side runs once more under it, and that run's counts are dropped.
#pragma once

#include "cli/trial.h"

// After `measured` has run those jobs. False if a side strayed or xstat was interrupted, as `result` then
// says. If the engine cannot run them, the trial gets a note.
bool fence_run(const struct trial *measured, const job_vec *jobs, struct command streams,
               struct trial_result *result, struct error *error);
