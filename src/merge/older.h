// Results from before xstat stored how rows merge. An event's merging comes from its name. A metric gets a
// recipe only if its likely formula, over the file's own event rows, gives the very value that it has.
#pragma once

#include "result/result.h"

// Fills in what the rows lack, in the result's own arena.
void older_complete(struct arena *arena, struct result *result);
