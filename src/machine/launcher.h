// What the launcher of a parallel job tells each of its processes, through the environment.
#pragma once

#include "result/merged.h"

// Not known outside a job, or in a job of one rank, such as a shell under srun.
struct rank launcher_rank(struct arena *arena);
