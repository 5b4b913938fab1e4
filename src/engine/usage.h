// The engine for figures that need no counter: wall time from the clock, and CPU times, peak memory and
// context switches from the kernel's resource usage.
#pragma once

#include "engine/engine.h"

extern const struct engine engine_usage;
