#include "engine/table.h"

#include <assert.h>

#include "engine/counters.h"
#include "engine/sample/sampler.h"
#include "engine/trace/engines.h"
#include "engine/usage.h"
#include "engine/valgrind/valgrind.h"

// In the order in which they are chosen, and called.
static const struct engine *const engines[] = {
    &engine_counters, &engine_usage, &engine_probes, &engine_sampler, &engine_within, &engine_valgrind,
};

const struct demand *engine_unmet(const struct engine *engine, const demand_vec *demands)
{
    vec_each (demand, demands)
        if (!engine_has(engine, demand->ability))
            return demand;
    return NULL;
}

bool engine_check(const struct engine *engine, const demand_vec *demands, struct error *error)
{
    const struct demand *unmet = engine_unmet(engine, demands);
    if (unmet)
        return fail(error, "%s, so it does not go with %s", engine->restriction, unmet->option);
    return true;
}

const struct engine *engine_to_lead(bool simulated, const demand_vec *demands)
{
    const struct engine *last = NULL;
    for (size_t i = 0; i < LENGTH(engines); i++) {
        if (!engine_has(engines[i], ENGINE_LEADS) || engine_has(engines[i], ENGINE_SIMULATES) != simulated)
            continue;
        if (!engine_unmet(engines[i], demands))
            return engines[i];
        last = engines[i];
    }
    assert(last);
    return last;
}

static bool is_needed(const struct engine *helper, const struct plan *plan, bool profiles)
{
    if (profiles && engine_has(helper, ENGINE_GIVES_FUNCTIONS))
        return true;
    vec_each (counter, &plan->counters)
        if (helper->covers && helper->covers(plan, counter))
            return true;
    return false;
}

engine_vec engines_for(struct arena *arena, const struct engine *lead, const struct plan *plan, bool profiles)
{
    engine_vec chosen = {0};
    vec_push(arena, &chosen, lead);
    if (!engine_has(lead, ENGINE_TAKES_HELPERS))
        return chosen;
    for (size_t i = 0; i < LENGTH(engines); i++)
        if (!engine_has(engines[i], ENGINE_LEADS) && is_needed(engines[i], plan, profiles))
            vec_push(arena, &chosen, engines[i]);
    return chosen;
}
