// The engine behind --profile on real counters. It opens an event for sampling, as precisely as the kernel
// allows, sums the samples while the command runs, and gives them as a profile by function.
#pragma once

#include "engine/engine.h"

extern const struct engine engine_sampler;
