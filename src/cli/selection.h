// From options to the events and metrics that will be measured. It takes two steps, because the events that
// were asked for can widen the target, and the target decides which times and sizes are added to them.
#pragma once

#include "cli/options.h"
#include "engine/engine.h"
#include "metrics/request.h"
#include "sched/target.h"

struct selection {
    event_vec events;
    metric_vec metrics;
    size_t within; // the event that counts the calls of --within's function, or NO_INDEX
};

// What was asked for, or else the leading engine's default set; and whatever else a limit names.
bool selection_make(const struct options *options, const struct engine *lead, struct resolver *resolver,
                    const struct target *target, struct selection *selection, struct error *error);

// Adds what every result has unasked: the times, peak memory, and the metrics that the events imply.
bool selection_complete(const struct options *options, const struct engine *lead, struct resolver *resolver,
                        const struct target *target, struct selection *selection, struct error *error);
