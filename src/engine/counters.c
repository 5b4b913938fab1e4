#include "engine/counters.h"

#include "perf/attach.h"

struct state {
    const struct launch *launch;
    struct counters *counters; // or NULL
};

struct counters_request counters_request_for(const struct setup *setup, size_t pass)
{
    const struct target *target = setup->plan->target;
    return (struct counters_request){
        .machine = setup->machine,
        .plan = setup->plan,
        .pass = pass,
        .inherit = !target->no_inherit,
        .attached = target_is_attached(target),
        .already_running = target_is_attached(target),
        .spans_runs = setup->repeats,
        .no_affinity = setup->no_affinity,
        .has_rusage = setup->is_whole_command,
        .no_pmu_hint = setup->no_pmu_hint,
        .notes = setup->notes,
        .log = setup->log,
    };
}

void counters_rehearse(const struct setup *setup)
{
    int own = OWN_TASK;
    struct error error = {0};
    struct counters_request request = {.machine = setup->machine,
                                       .plan = setup->plan,
                                       .tasks = {.items = &own, .count = 1},
                                       .has_rusage = true,
                                       .notes = setup->notes,
                                       .log = setup->log};
    for (; request.pass < request.plan->pass_count && !error.status; request.pass++)
        counters_close(counters_open(&request, &error));
    if (error.status)
        notes_add(setup->notes, "This would fail: %s.", error.cause);
}

static bool covers(const struct plan *plan, const struct counter *counter)
{
    (void)plan;
    return counter->source == SOURCE_KERNEL;
}

static bool attach(void *context, const struct setup *setup, int_vec *threads, struct error *error)
{
    struct state *state = context;
    struct counters_request request = counters_request_for(setup, 0);
    state->counters = attach_open(setup->machine->arena, &request, error);
    *threads = request.tasks;
    return state->counters != NULL;
}

static bool open_on(struct state *state, pid_t task, struct error *error)
{
    struct counters_request request = counters_request_for(state->launch->setup, state->launch->pass);
    request.tasks = (int_vec){.items = &task, .count = 1};
    state->counters = counters_open(&request, error);
    return state->counters != NULL;
}

static bool prepare(void *context, struct launch *launch, struct error *error)
{
    struct state *state = context;
    const struct plan *plan = launch->setup->plan;
    state->launch = launch;
    if (setup_opens_on_child(launch->setup)) {
        launch->is_held = true;
        return true;
    }
    if (!state->counters && !open_on(state, OWN_TASK, error))
        return false;
    launch->counts_nothing = !counters_any_open(state->counters) && covers(plan, plan->counters.items);
    return true;
}

static bool spawned(void *context, pid_t held, struct error *error)
{
    struct state *state = context;
    return state->counters || open_on(state, held, error);
}

static bool begin(void *context, int64_t now_ns, struct error *error)
{
    (void)now_ns;
    const struct state *state = context;
    return counters_begin(state->counters, error);
}

static bool collect(void *context, int64_t now_ns, bool keep, struct error *error)
{
    (void)now_ns;
    const struct state *state = context;
    return counters_collect(state->counters, keep, error);
}

static bool take(void *context, struct arena *arena, bool whole_run, struct measurement *measurement,
                 struct error *error)
{
    (void)error;
    const struct state *state = context;
    counters_take(state->counters, arena, whole_run, measurement->readings);
    return true;
}

static void release(void *context)
{
    struct state *state = context;
    counters_close(state->counters);
    state->counters = NULL;
}

static void finish(void *context)
{
    const struct state *state = context;
    const struct setup *setup = state->launch->setup;
    if (setup->plan->pass_count > 1 || setup_opens_on_child(setup))
        release(context);
}

const struct engine engine_counters = {
    .name = "counters",
    .abilities = ENGINE_LEADS | ENGINE_TAKES_HELPERS | ENGINE_KEEPS_TIME | ENGINE_WHOLE_CPUS |
                 ENGINE_ATTACHES | ENGINE_CGROUPS | ENGINE_INTERVALS | ENGINE_NO_INHERIT | ENGINE_REPEATS |
                 ENGINE_PROFILE,
    .restriction = "the kernel's counters know nothing of functions",
    .state_size = sizeof(struct state),
    .covers = covers,
    .rehearse = counters_rehearse,
    .attach = attach,
    .prepare = prepare,
    .spawned = spawned,
    .begin = begin,
    .collect = collect,
    .take = take,
    .finish = finish,
    .release = release,
};
