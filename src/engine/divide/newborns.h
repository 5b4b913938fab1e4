// Counts a traced command by giving each task counters of its own before it first runs. The originals stay on
// xstat, where they count nothing; the totals are the tasks' sums. This needs nothing of the kernel at an
// exit, and is exact in every interval.
#pragma once

#include "engine/divide/divider.h"

extern const struct divider divider_newborns;
