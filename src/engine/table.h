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

// The fastest simulator that meets the demands and gives every event that any simulator can give.
const struct engine *engine_to_simulate(const struct plan *plan, const demand_vec *demands,
                                        struct error *error);

// The fastest simulator that gives this counter, or NULL.
const struct engine *engine_to_simulate_counter(const struct plan *plan, const struct counter *counter);

// The simulators that this build has, their names, and the one that a word after --simulate= means.
engine_vec engine_simulators(struct arena *arena);
string_vec engine_simulator_names(struct arena *arena);
const struct engine *engine_simulator_named(struct arena *arena, const char *name, struct error *error);

// The engine that a result's machine.simulator names; NULL if there is none, or this build lacks it.
const struct engine *engine_that_gave(const char *simulator);

// What to type so that a result's machine.simulator, `other`, becomes the baseline's. They differ, and either
// may be NULL.
const char *engine_advise_repeat(struct arena *arena, const char *base, const char *other);

// The lead, then the helpers that the plan or a profile needs.
engine_vec engines_for(struct arena *arena, const struct engine *lead, const struct plan *plan,
                       bool profiles);

// The first demand that the engine does not meet, or NULL.
const struct demand *engine_unmet(const struct engine *engine, const demand_vec *demands);

// Refuses that demand.
bool engine_check(const struct engine *engine, const demand_vec *demands, struct error *error);
