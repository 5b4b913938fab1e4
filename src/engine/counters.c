#include "engine/counters.h"

#include <sys/param.h>

#include "base/clock.h"
#include "machine/topology.h"
#include "perf/attach.h"
#include "perf/census.h"

#define SHORT_RUN_NS (4 * NS_PER_MS)

// A census takes an event for each thread and CPU. A few threads get one whatever that comes to.
enum { CENSUS_FDS_MAX = 2048, FEW_THREADS = 16 };

struct state {
    const struct launch *launch;
    struct counters *counters; // or NULL
    pid_t task;                // that they were opened on
    struct census *census;     // or NULL
    int64_t watch_at;          // when the run is no longer a short one; 0 after that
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

static struct census *open_census(struct state *state)
{
    const struct setup *setup = state->launch->setup;
    const struct target *target = setup->plan->target;
    const bool is_command = target->kind == TARGET_COMMAND;
    if ((!is_command && !target->ids.count) || !machine_is_host(setup->machine))
        return NULL;
    const cpuset *cpus = topology_online(setup->machine);
    if (!is_command) {
        const int_vec *threads = state->launch->threads;
        if (threads->count > FEW_THREADS && threads->count * cpus->count > CENSUS_FDS_MAX)
            return NULL;
        return census_open(cpus, threads, !target->no_inherit);
    }
    return census_open(cpus, &(int_vec){.items = &state->task, .count = 1}, !target->no_inherit);
}

static bool open_on(struct state *state, pid_t task, struct error *error)
{
    struct counters_request request = counters_request_for(state->launch->setup, state->launch->pass);
    request.tasks = (int_vec){.items = &task, .count = 1};
    state->counters = counters_open(&request, error);
    state->task = task;
    return state->counters != NULL;
}

static bool has_symbols(const struct plan *plan)
{
    vec_each (counter, &plan->counters)
        if (counter->source == SOURCE_SYMBOL)
            return true;
    return false;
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
    // A child that is to be traced is forked before `begin`, and would not inherit it from there.
    if (!state->census && has_symbols(plan))
        state->census = open_census(state);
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
    struct state *state = context;
    // Only now, so that a sampler has had the first call on the memory that a user may lock.
    if (!state->census)
        state->census = open_census(state);
    state->watch_at = state->census ? now_ns + SHORT_RUN_NS : 0;
    if (state->census)
        census_begin(state->census);
    return counters_begin(state->counters, error);
}

static int ready_fd(const void *context)
{
    const struct state *state = context;
    return state->census ? census_fd(state->census) : NO_FD;
}

static void drain(void *context)
{
    const struct state *state = context;
    census_update(state->census);
}

static int64_t wake_at(const void *context)
{
    const struct state *state = context;
    return state->watch_at;
}

static void wake(void *context)
{
    struct state *state = context;
    state->watch_at = 0;
    census_watch(state->census);
    census_update(state->census);
}

static void drop_cgroup(void *context, const char *cgroup)
{
    const struct state *state = context;
    counters_drop_cgroup(state->counters, cgroup);
}

static bool collect(void *context, int64_t now_ns, bool keep, struct error *error)
{
    (void)now_ns;
    const struct state *state = context;
    return counters_collect(state->counters, keep, error);
}

static void witness_time(const struct launch *launch, const struct counter_readings *readings,
                         struct witness *witness)
{
    const struct plan *plan = launch->setup->plan;
    for (size_t i = 0; i < plan->counters.count; i++) {
        const struct counter *counter = &plan->counters.items[i];
        if (!covers(plan, counter) || !launch_has_counter(launch, counter) || !readings[i].count ||
            readings[i].places->task != OWN_TASK || plan->groups.items[counter->group].is_confined)
            continue;
        witness->has_counters = true;
        witness->counted_ns = MAX(witness->counted_ns, (int64_t)readings[i].values[0].enabled);
    }
}

static void witness_processes(const struct state *state, bool whole_run, struct witness *witness)
{
    const struct launch *launch = state->launch;
    const bool is_command = launch->setup->plan->target->kind == TARGET_COMMAND;
    const struct census_findings *findings = census_update(state->census);
    if (findings->is_complete && is_command && !setup_opens_on_child(launch->setup))
        witness->most_processes = findings->most_processes;
    if (findings->escaped.count || (whole_run && *findings->program))
        witness->escaped = findings->program;
    // Intervals are whole again once such a process has gone, unless it may have left orphans. Those of
    // the command come to xstat; those of any other target cannot be told from strangers.
    if (whole_run || !findings->escaped.count)
        return;
    if (is_command ? workload_signal_all(launch->workload, 0) <= 1 : launch->setup->plan->target->no_inherit)
        census_forget_gone(state->census);
}

static bool take(void *context, struct arena *arena, bool whole_run, struct measurement *measurement,
                 struct error *error)
{
    (void)error;
    const struct state *state = context;
    counters_take(state->counters, arena, whole_run, measurement->readings);
    witness_time(state->launch, measurement->readings, &measurement->witness);
    if (state->census)
        witness_processes(state, whole_run, &measurement->witness);
    return true;
}

static void release(void *context)
{
    struct state *state = context;
    counters_close(state->counters);
    census_close(state->census);
    state->counters = NULL;
    state->census = NULL;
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
    .fd = ready_fd,
    .drain = drain,
    .wake_at = wake_at,
    .wake = wake,
    .drop_cgroup = drop_cgroup,
    .collect = collect,
    .take = take,
    .finish = finish,
    .release = release,
};
