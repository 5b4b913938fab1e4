// Checks that perf events saw all of the command. The kernel stops counting a task that gains privilege at an
// exec, and tells nobody; counts that missed a part are marked as not counted, and a profile is dropped.
#pragma once

#include "engine/engine.h"

// For a whole pass, or one interval of it, that the kernel counted.
void coverage_check(const struct launch *launch, bool whole_run, struct measurement *measurement);
