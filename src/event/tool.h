// perf's "tool" PMU, which no kernel has: tool/duration_time/ and the other tool events, and facts about the
// machine such as num_cpus. A fact's value is that of the formulas' #constant of the same name.
#pragma once

#include "event/catalog.h"
#include "event/lookup.h"

// Leaves the event without encodings, and succeeds, if the name is not one of these.
bool tool_resolve(const struct lookup *lookup, struct event *event);

void tool_add_to_catalog(struct arena *arena, catalog *entries);
