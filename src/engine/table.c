#include "engine/table.h"

#include <assert.h>
#include <string.h>

#include "base/text.h"
#include "engine/counters.h"
#include "engine/readouts.h"
#include "engine/sample/sampler.h"
#include "engine/simulated.h"
#include "engine/trace/engines.h"
#include "engine/translate/builtin.h"
#include "engine/usage.h"
#include "engine/valgrind/valgrind.h"

#ifndef __x86_64__
const struct engine engine_builtin = {
    .name = "builtin",
    .signature = "builtin",
    .abilities = ENGINE_LEADS | ENGINE_SIMULATES | ENGINE_PROFILE | ENGINE_DETERMINISTIC | ENGINE_BY_TASK,
    .absence = "it translates x86-64 code only",
};
#endif

// In the order in which they are chosen, and called. Of the simulators, the fastest comes first.
static const struct engine *const engines[] = {
    &engine_counters, &engine_usage,  &engine_readouts, &engine_probes,
    &engine_sampler,  &engine_within, &engine_builtin,  &engine_valgrind,
};

static bool is_usable_simulator(const struct engine *engine)
{
    return engine_has(engine, ENGINE_SIMULATES) && !engine->absence;
}

engine_vec engine_simulators(struct arena *arena)
{
    engine_vec simulators = {0};
    for (size_t i = 0; i < LENGTH(engines); i++)
        if (is_usable_simulator(engines[i]))
            vec_push(arena, &simulators, engines[i]);
    return simulators;
}

string_vec engine_simulator_names(struct arena *arena)
{
    string_vec names = {0};
    for (size_t i = 0; i < LENGTH(engines); i++)
        if (is_usable_simulator(engines[i]))
            vec_push(arena, &names, engines[i]->name);
    return names;
}

const struct engine *engine_simulator_named(struct arena *arena, const char *name, struct error *error)
{
    const char *wanted = text_lower(arena, text_trim(arena, name, strlen(name)));
    struct nearest nearest = {.typed = wanted};
    for (size_t i = 0; i < LENGTH(engines); i++) {
        const struct engine *engine = engines[i];
        if (!engine_has(engine, ENGINE_SIMULATES))
            continue;
        nearest_offer(&nearest, engine->name);
        if (!text_equal(engine->name, wanted))
            continue;
        if (!engine->absence)
            return engine;
        error_set(error, "this machine has no %s engine: %s", engine->name, engine->absence);
        error_set_remedy(error, "plain --simulate uses the one that it has");
        return NULL;
    }
    const string_vec names = engine_simulator_names(arena);
    error_set(error, "--simulate has no engine '%.40s'", name);
    if (nearest.best)
        error_set_remedy(error, "did you mean --simulate=%s?", nearest.best);
    else
        error_set_remedy(error, "it takes %s", text_join(arena, &names, " or ", SIZE_MAX));
    return NULL;
}

const struct engine *engine_that_gave(const char *simulator)
{
    for (size_t i = 0; simulator && i < LENGTH(engines); i++)
        if (is_usable_simulator(engines[i]) && text_starts_with(simulator, engines[i]->signature))
            return engines[i];
    return NULL;
}

const char *engine_advise_repeat(struct arena *arena, const char *base, const char *other)
{
    if (!base)
        return "leave out --simulate";
    const struct engine *engine = engine_that_gave(base);
    const bool is_deterministic = text_ends_with(base, SIMULATOR_DETERMINISTIC);
    const char *also = is_deterministic ? " --deterministic" : "";
    if (!other)
        return arena_printf(arena, "add --simulate%s", also);
    if (engine && engine != engine_that_gave(other))
        return arena_printf(arena, "use --simulate=%s%s, or save the baseline again", engine->name, also);
    if (is_deterministic != text_ends_with(other, SIMULATOR_DETERMINISTIC))
        return is_deterministic ? "add --deterministic" : "leave out --deterministic";
    return "save the baseline again";
}

const struct engine *engine_to_simulate_counter(const struct plan *plan, const struct counter *counter)
{
    for (size_t i = 0; i < LENGTH(engines); i++)
        if (is_usable_simulator(engines[i]) && engines[i]->covers(plan, counter))
            return engines[i];
    return NULL;
}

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
    if (!unmet)
        return true;
    for (size_t i = 0; engine_has(engine, ENGINE_SIMULATES) && i < LENGTH(engines); i++) {
        const struct engine *other = engines[i];
        if (!engine_has(other, ENGINE_SIMULATES | unmet->ability))
            continue;
        error_set(error, "the %s engine does not go with %s", engine->name, unmet->option);
        if (other->absence)
            return remedy(error, "the %s engine does, but %s", other->name, other->absence);
        return remedy(error, "--simulate=%s does", other->name);
    }
    return fail(error, "%s, so it does not go with %s", engine->restriction, unmet->option);
}

const struct engine *engine_to_lead(bool simulated, const demand_vec *demands)
{
    const struct engine *last = NULL;
    for (size_t i = 0; i < LENGTH(engines); i++) {
        if (!engine_has(engines[i], ENGINE_LEADS) || engine_has(engines[i], ENGINE_SIMULATES) != simulated)
            continue;
        if (engines[i]->absence)
            continue;
        if (!engine_unmet(engines[i], demands))
            return engines[i];
        if (!last || !simulated)
            last = engines[i];
    }
    assert(last);
    return last;
}

// The first counter that only other simulators can give, or NULL.
static const struct counter *first_missed(const struct engine *engine, const struct plan *plan)
{
    vec_each (counter, &plan->counters)
        if (!engine->covers(plan, counter) && engine_to_simulate_counter(plan, counter))
            return counter;
    return NULL;
}

const struct engine *engine_to_simulate(const struct plan *plan, const demand_vec *demands,
                                        struct error *error)
{
    for (size_t i = 0; i < LENGTH(engines); i++)
        if (is_usable_simulator(engines[i]) && !engine_unmet(engines[i], demands) &&
            !first_missed(engines[i], plan))
            return engines[i];
    const struct engine *first = engine_to_lead(true, demands);
    if (!engine_check(first, demands, error))
        return NULL;
    const struct counter *missed = first_missed(first, plan);
    const struct engine *second = engine_to_simulate_counter(plan, missed);
    const struct demand *unmet = engine_unmet(second, demands);
    error_set(error, "%.100s needs --simulate=%s, but %.100s needs --simulate=%s",
              unmet ? unmet->option : plan_counter_name(plan, first_missed(second, plan)), first->name,
              plan_counter_name(plan, missed), second->name);
    error_set_remedy(error, "one run has one engine: measure them with two commands");
    return NULL;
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
