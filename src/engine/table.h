// The table of engines, and the choice among them. A new source of counts is one more row in table.c.
#pragma once

#include "engine/engine.h"

// An ability that a command line calls for.
struct demand {
    enum ability ability;
    const char *option; // as it is typed
};

typedef VEC(struct demand) demand_vec;

// The first leading engine that meets the demands; failing that, the one that a refusal should speak of.
const struct engine *engine_to_lead(bool simulated, const demand_vec *demands);

// The lead, then the helpers that the plan or a profile needs.
engine_vec engines_for(struct arena *arena, const struct engine *lead, const struct plan *plan,
                       bool profiles);

// The first demand that the engine does not meet, or NULL.
const struct demand *engine_unmet(const struct engine *engine, const demand_vec *demands);

// Refuses that demand.
bool engine_check(const struct engine *engine, const demand_vec *demands, struct error *error);
