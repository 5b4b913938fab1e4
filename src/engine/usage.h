// The engine for figures that need no counter: wall time from the clock, and CPU times and peak memory from
// the kernel's accounting. That also stands in for the counters that perf/accounted.h names.
#pragma once

#include "engine/engine.h"

extern const struct engine engine_usage;
