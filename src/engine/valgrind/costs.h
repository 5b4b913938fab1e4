// Which of callgrind's costs add up to each event.
#pragma once

#include "engine/valgrind/callgrind.h"
#include "event/event.h"

#define COST(name) (1U << COST_##name)
#define CACHE_COSTS (COST(CONDITIONALS) - COST(READS))
#define BRANCH_COSTS (COST(KINDS) - COST(CONDITIONALS))

// A set of COST bits; empty if the event cannot be simulated, or is a calls: event.
unsigned costs_of(const struct event *event);

// The event's count, from costs by kind.
uint64_t costs_sum(const struct event *event, const uint64_t *costs);
