// Where the options say that names of events and metrics are to be looked up.
#pragma once

#include "cli/options.h"
#include "event/resolve.h"

bool resolver_from_options(const struct options *options, struct machine *machine, struct notes *notes,
                           struct resolver *resolver, struct error *error);
