// -G and --for-each-cgroup.
#pragma once

#include "cli/options.h"
#include "event/event.h"

// Gives events their cgroups, copying them where they are counted in several. `ends` holds how many events
// there were after each -e. `used` gets the cgroups that metrics are computed in; NULL stands for none.
bool cgroups_assign(const struct options *options, struct machine *machine, const index_vec *ends,
                    event_vec *events, string_vec *used, struct error *error);
