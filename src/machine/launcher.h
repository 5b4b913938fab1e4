// What the launcher of a parallel job tells each of its processes, through the environment.
#pragma once

#include "result/merged.h"

// Not known outside a job, or in a job of one rank, such as a shell under srun.
struct rank launcher_rank(struct arena *arena);

// If the job is known to have several ranks on one host, the variable that tells them apart; else NULL.
const char *launcher_crowded_rank_variable(void);

// Whether it is one of the launchers' variables that have the same value in every rank.
bool launcher_is_job_wide(const char *variable);
