// -G and --for-each-cgroup. The first pairs names with events by their places on the command line, as perf
// does; the second counts every event in each cgroup.
#pragma once

#include "cli/options.h"
#include "event/event.h"

// Gives events their cgroups, copying them where they are counted in several. `ends` holds how many events
// there were after each -e. `used` gets the cgroups that metrics are computed in; NULL stands for none.
bool cgroups_assign(const struct options *options, struct machine *machine, const index_vec *ends,
                    event_vec *events, string_vec *used, struct error *error);

// The patterns for which cgroups that are made later are picked up.
string_vec cgroups_awaited(const struct options *options, struct machine *machine);
