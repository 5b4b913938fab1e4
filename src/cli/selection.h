// From options to the events and metrics that will be measured.
#pragma once

#include "cli/options.h"
#include "metrics/request.h"
#include "sched/target.h"

struct selection {
    event_vec events;
    metric_vec metrics;
    size_t within; // the event that counts the calls of --within's function, or NO_INDEX
};

// May widen the target: devices cannot be counted for one task.
bool selection_make(const struct options *options, struct resolver *resolver, struct target *target,
                    struct selection *selection, struct error *error);
