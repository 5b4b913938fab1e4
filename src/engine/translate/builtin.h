// The engine that counts by translation, on x86-64. For each run it makes a ledger (see ledger.h), has the
// child execute the runner in it, and reads the counts back. docs/simulation.md says how the runner works.
#pragma once

#include "engine/engine.h"

extern const struct engine engine_builtin;
