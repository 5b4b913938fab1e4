// Resolves mem: and calls: events to hardware breakpoints. One that names a symbol gets SOURCE_SYMBOL and no
// address, because that is known only once the command is loaded.
#pragma once

#include "event/lookup.h"

bool breakpoint_resolve(const struct lookup *lookup);
