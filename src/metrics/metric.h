// A metric bound to the events that it will be computed from. An operand is one event that its formula names,
// as an index into the list of events. A definition is bound once for each context and cgroup.
#pragma once

#include "event/event.h"
#include "metrics/program.h"

struct operand {
    size_t event;         // NO_INDEX if the machine lacks it
    bool has_own_context; // the formula gave it modifiers, or it has no context at all
};

struct metric {
    const char *name;
    const struct metric_definition *definition;
    const struct program *program;
    struct operand *operands; // one for each of the program's
    size_t host;              // the event that it is shown beside, or NO_INDEX
    unsigned context;
    const char *cgroup;
    bool requested; // it gets a row even when it has no value
    bool ungrouped;
};

typedef VEC(struct metric) metric_vec;

static inline bool metric_is_fallback(const struct metric *metric)
{
    return metric->definition->is_fallback && !metric->requested;
}
