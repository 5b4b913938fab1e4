#include "engine/trace/engines.h"

#include "engine/counters.h"
#include "engine/trace/tracer.h"

struct state {
    const struct launch *launch; // NULL in a pass that needs no tracing
    struct tracer *tracer;
    struct offsets offsets;
};

static bool is_symbol(const struct plan *plan, const struct counter *counter)
{
    (void)plan;
    return counter->source == SOURCE_SYMBOL;
}

static bool is_perf_event(const struct plan *plan, const struct counter *counter)
{
    (void)plan;
    return source_is_perf_event(counter->source);
}

static bool needs_tracer(const struct launch *launch)
{
    vec_each (counter, &launch->setup->plan->counters)
        if (counter->source == SOURCE_SYMBOL && launch_has_counter(launch, counter))
            return true;
    return launch->setup->within != NO_INDEX;
}

static bool prepare(void *context, struct launch *launch, struct error *error)
{
    (void)error;
    struct state *state = context;
    *state = (struct state){.offsets = {launch->setup->machine, state->offsets.known}};
    if (needs_tracer(launch)) {
        state->launch = launch;
        launch->is_held = launch->is_traced = true;
    }
    return true;
}

static bool spawned(void *context, pid_t held, struct error *error)
{
    struct state *state = context;
    const struct launch *launch = state->launch;
    if (!launch)
        return true;
    const struct counters_request request = counters_request_for(launch->setup, launch->pass);
    state->tracer =
        tracer_start(launch->arena, &request, &state->offsets, launch->setup->within, held, error);
    return state->tracer != NULL;
}

static bool child_changed(void *context, pid_t tid, int status)
{
    const struct state *state = context;
    return state->tracer && tracer_handle(state->tracer, tid, status);
}

static bool is_suspended(const void *context)
{
    const struct state *state = context;
    return state->tracer && tracer_is_suspended(state->tracer);
}

static int64_t wake_at(const void *context)
{
    const struct state *state = context;
    return state->tracer ? tracer_wake_at(state->tracer) : 0;
}

static void wake(void *context)
{
    const struct state *state = context;
    tracer_wake(state->tracer);
}

static bool take(void *context, struct arena *arena, bool whole_run, struct measurement *measurement,
                 struct error *error)
{
    (void)arena, (void)whole_run;
    const struct state *state = context;
    if (!state->tracer)
        return true;
    if (!tracer_take(state->tracer, measurement->readings, error))
        return false;
    if (workload_has_failed_unasked(state->launch->workload))
        notes_add(state->launch->setup->notes,
                  "The command failed while traced for calls:, mem: or --within. Debuggers, strace and "
                  "LeakSanitizer cannot work then; for the last, set ASAN_OPTIONS=detect_leaks=0.");
    return true;
}

static void finish(void *context)
{
    const struct state *state = context;
    tracer_stop(state->tracer);
}

#define TRACING                                                                                              \
    .state_size = sizeof(struct state), .prepare = prepare, .spawned = spawned,                              \
    .child_changed = child_changed, .is_suspended = is_suspended, .wake_at = wake_at, .wake = wake,          \
    .take = take, .finish = finish

const struct engine engine_probes = {
    .name = "probes",
    .abilities = ENGINE_NO_INHERIT | ENGINE_REPEATS | ENGINE_PROFILE,
    .restriction = "a calls: or mem:NAME event counts one whole command",
    .covers = is_symbol,
    TRACING,
};

const struct engine engine_within = {
    .name = "within",
    .abilities = ENGINE_LEADS | ENGINE_WITHIN | ENGINE_NO_INHERIT | ENGINE_REPEATS,
    .restriction = "--within can count one whole command only",
    .covers = is_perf_event,
    .rehearse = counters_rehearse,
    TRACING,
};
