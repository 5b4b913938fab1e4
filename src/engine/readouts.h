// What the machine tells about itself, whatever is being counted: facts such as num_cpus, and its sensors. A
// level, such as a temperature, is read as a run or an interval ends; energy is the difference between edges.
#pragma once

#include "engine/engine.h"
#include "metrics/constants.h"

extern const struct engine engine_readouts;

// The constants as they are for a target, in formulas and as events.
struct constants readouts_constants(struct machine *machine, const struct target *target);
