// The files as the ranks of one job: their order, their names, and whether the job is whole.
#pragma once

#include "merge/merge.h"

// Puts the files in the order of their ranks, or else of their paths, and gives each its scope.
void ranks_arrange(struct merger *merger);

// "rank 2 on node7", or "a.json on node7".
const char *ranks_name(struct arena *arena, const struct merged_file *file);

// Which files failed and which ranks have none, as a clause; NULL if the job is whole.
const char *ranks_failure(const struct merger *merger);
