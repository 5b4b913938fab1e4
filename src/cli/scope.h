// From options to the target, whose activity is counted, and to the aggregation, which says how that activity
// is divided into rows.
#pragma once

#include "cli/options.h"
#include "symbols/loaded.h"
#include "tally/units.h"

bool scope_choose_target(const struct options *options, struct machine *machine, struct target *target,
                         struct notes *notes, struct error *error);

// With a target, the command only sets the duration, so nothing is looked up in it.
struct loaded_scope scope_of_probes(struct arena *arena, const struct options *options,
                                    const struct target *target, struct symbol_scope command);

// The target that these events are counted on: a device cannot be counted for one task.
struct target scope_widen_for_devices(struct machine *machine, const struct target *target,
                                      const event_vec *events);

bool scope_choose_aggregation(const struct options *options, const struct target *target,
                              struct aggregation *aggregation, struct error *error);
