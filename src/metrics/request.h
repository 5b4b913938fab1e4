// Binds the metrics that were asked for, and appends the events that they need. An event that is already in
// the list is shared, unless `no_merge` is set. Resolve the typed events first, so that formulas can name
// them.
#pragma once

#include "metrics/constants.h"
#include "metrics/library.h"
#include "metrics/metric.h"

struct resolved_operand {
    struct event event;
    bool has_own_context;
};

struct requester {
    struct resolver *resolver;
    const struct library *library;
    struct constants constants;
    event_vec *events;
    metric_vec *metrics;
    string_vec cgroups;       // each metric is bound once for each; NULL stands for none
    enum event_origin origin; // of the events added
    bool no_group, no_merge, no_threshold;

    struct map known; // events that can be shared, and metrics already bound
    size_t indexed;   // how many events `known` has seen
    struct map operand_index;
    VEC(struct resolved_operand) operands;
};

// Takes a list such as "ipc:u,ipc:k,Cache".
bool request_list(struct requester *requester, const char *list, struct error *error);
bool request_definition(struct requester *requester, const struct metric_definition *definition,
                        unsigned context, struct error *error);
