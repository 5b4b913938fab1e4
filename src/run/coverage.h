// Checks, after a pass, that perf events saw all of the command. The kernel stops counting a task that gains
// privilege at an exec, and tells nobody; counts that missed a part are marked as not counted.
#pragma once

#include "engine/engine.h"

// `gains_privilege` is whether the command's own program does.
void coverage_check(const struct launch *launch, bool gains_privilege, struct counter_readings *readings);
