// The abilities that a command line demands of its engines, each with the option that demands it.
#pragma once

#include "cli/options.h"
#include "engine/table.h"

// `is_machine_wide` says that more than a command is counted, even if no option names a target.
demand_vec demands_of(struct arena *arena, const struct options *options, bool is_machine_wide);
