// C++ and Rust names, through libiberty.
#pragma once

#include "base/arena.h"

// The name as its source spells it, with or without its parameters; any other name as it is.
const char *demangle(struct arena *arena, const char *name, bool with_parameters);
