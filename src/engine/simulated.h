// What every simulating engine needs. A simulator starts the command itself, sees only user space, and
// answers for every event, also those that it cannot count.
#pragma once

#include <linux/hw_breakpoint.h>

#include "engine/engine.h"

#define SIMULATOR_RESTRICTION "--simulate can count one whole command only"

// Ends a measurement's `simulator` under --deterministic.
#define SIMULATOR_DETERMINISTIC ", deterministic"

static inline bool event_is_in_user_space(const struct event *event)
{
    return !(event->modifiers.context & ~(unsigned)CONTEXT_USER);
}

static inline bool event_counts_calls(const struct event *event)
{
    return event->symbol && event->encodings.items[0].attr.breakpoint_access == HW_BREAKPOINT_X;
}

// The file that the command names. NULL, with the status that a shell would give, if it cannot be run.
const char *simulated_program(const struct launch *launch, struct error *error);

void simulated_store(struct arena *arena, struct counter_readings *readings, uint64_t count, bool is_valid);

// Marks what the engine does not cover as not supported, for the reason given.
void simulated_refuse_the_rest(const struct engine *engine, const struct setup *setup, const char *reason,
                               struct counter_readings *readings);

// For an engine that is no simulator, and was asked for what only one can give it.
void simulated_refuse_unsimulated(const struct plan *plan, const struct counter *counter, struct notes *notes,
                                  struct counter_readings *readings);
