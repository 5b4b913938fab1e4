// From options to whose activity is counted, and how it is divided up.
#pragma once

#include "cli/options.h"
#include "tally/units.h"

bool scope_choose_target(const struct options *options, struct machine *machine, struct target *target,
                         struct notes *notes, struct error *error);
bool scope_choose_aggregation(const struct options *options, const struct target *target,
                              struct aggregation *aggregation, struct error *error);
