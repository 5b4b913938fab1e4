// mem: and calls: events.
#pragma once

#include "event/lookup.h"

bool breakpoint_resolve(const struct lookup *lookup);
