// The two engines that work by tracing the command: one helps with calls: and mem:NAME, and the other leads
// under --within, where every counter is read at the function's entry and return.
#pragma once

#include "engine/engine.h"

extern const struct engine engine_probes, engine_within;
