#include "engine/counters.h"

#include <sys/param.h>

#include "base/clock.h"
#include "engine/trace/tracer.h"
#include "machine/topology.h"
#include "perf/attach.h"
#include "perf/census.h"
#include "perf/exits.h"
#include "perf/lineage.h"
#include "perf/newborns.h"
#include "perf/switches.h"

#define SHORT_RUN_NS (4 * NS_PER_MS)

// The rings of exits are not polled, since every exit would wake xstat. The census wakes it before they fill,
// except where its records are spread over many CPUs.
#define EXITS_READ_NS (50 * NS_PER_MS)

// A census takes an event for each thread and CPU. A few threads get one whatever that comes to.
enum { CENSUS_FDS_MAX = 2048, FEW_THREADS = 16 };

// How a task's own counts are learnt, unless they are those of whole CPUs.
enum method { METHOD_UNCHOSEN, METHOD_EXIT_REPORTS, METHOD_TRACING, METHOD_INFERENCE };

struct state {
    const struct setup *setup;
    const struct launch *launch;
    struct counters *counters; // or NULL
    pid_t task;                // that they were opened on
    struct census *census;     // or NULL
    int64_t watch_at;          // when the run is no longer a short one; 0 after that

    // At most one of these divides the counts among tasks.
    struct lineage *lineage;
    struct switches *switches;
    struct newborns *newborns;

    enum method method;
    struct tracer *tracer; // for the newborns
};

struct counters_request counters_request_for(const struct setup *setup, size_t pass)
{
    const struct target *target = setup->plan->target;
    return (struct counters_request){
        .machine = setup->machine,
        .plan = setup->plan,
        .pass = pass,
        .inherit = !target->no_inherit,
        .is_divided = setup->division != TASKS_TOGETHER,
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

static struct census *open_census(const struct setup *setup, const int_vec *tasks)
{
    const struct target *target = setup->plan->target;
    const bool is_command = target->kind == TARGET_COMMAND;
    if ((!is_command && !target->ids.count) || !machine_is_host(setup->machine))
        return NULL;
    const cpuset *cpus = topology_online(setup->machine);
    if (tasks->count > FEW_THREADS && tasks->count * cpus->count > CENSUS_FDS_MAX)
        return NULL;
    return census_open(cpus, tasks, !target->no_inherit, setup->division != TASKS_TOGETHER);
}

static void ensure_census(struct state *state)
{
    const int_vec command = {.items = &state->task, .count = 1};
    if (!state->census && !state->lineage && !state->newborns)
        state->census = open_census(state->setup, state->setup->plan->target->kind == TARGET_COMMAND
                                                      ? &command
                                                      : state->launch->threads);
}

// Before the counters, so that it has the birth of every task that inherits them.
static void open_census_first(void *context, const int_vec *tasks)
{
    struct state *state = context;
    census_close(state->census);
    state->census = open_census(state->setup, tasks);
}

// Reports cost least, and leave the command alone; but they cannot tell a living task's part of an interval.
static enum method choose_method(const struct setup *setup)
{
    const struct target *target = setup->plan->target;
    if (target->no_inherit || target->kind == TARGET_EVERY_THREAD || !machine_is_host(setup->machine))
        return METHOD_INFERENCE;
    const bool has_reports = exits_are_reported();
    if (target->kind == TARGET_COMMAND && (setup->has_edges || !has_reports) && tracer_is_allowed())
        return METHOD_TRACING;
    return has_reports ? METHOD_EXIT_REPORTS : METHOD_INFERENCE;
}

static struct counters_request request_for(struct state *state, size_t pass)
{
    struct counters_request request = counters_request_for(state->setup, pass);
    if (!request.is_divided || request.plan->target->kind == TARGET_CPUS)
        return request;
    if (state->method == METHOD_UNCHOSEN)
        state->method = choose_method(state->setup);
    request.reports_exits = state->method == METHOD_EXIT_REPORTS;
    // Resource usage would count a tracer's stops among the context switches.
    if (state->method == METHOD_TRACING)
        request.inherit = request.has_rusage = false;
    request.before_open = open_census_first;
    request.context = state;
    return request;
}

// Once the counters are open. False if they are not.
static bool divide(struct state *state, struct error *error)
{
    const struct setup *setup = state->setup;
    if (!state->counters || setup->division == TASKS_TOGETHER)
        return state->counters != NULL;
    if (setup->plan->target->kind == TARGET_CPUS) {
        state->switches = switches_open(state->counters, setup->division, setup->tasks_kept, error);
        return state->switches != NULL;
    }
    if (state->method == METHOD_TRACING) {
        state->newborns = newborns_open(state->counters, state->census, setup->division, setup->tasks_kept);
        return true;
    }
    state->lineage = lineage_open(&(struct lineage_request){.counters = state->counters,
                                                            .census = state->census,
                                                            .division = setup->division,
                                                            .has_edges = setup->has_edges,
                                                            .tasks_kept = setup->tasks_kept});
    return true;
}

static bool attach(void *context, const struct setup *setup, int_vec *threads, struct error *error)
{
    struct state *state = context;
    state->setup = setup;
    struct counters_request request = request_for(state, 0);
    state->counters = attach_open(setup->machine->arena, &request, error);
    *threads = request.tasks;
    return divide(state, error);
}

static bool open_on(struct state *state, pid_t task, struct error *error)
{
    struct counters_request request = request_for(state, state->launch->pass);
    request.tasks = (int_vec){.items = &task, .count = 1};
    state->counters = counters_open(&request, error);
    state->task = task;
    return divide(state, error);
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
    state->setup = launch->setup;
    state->launch = launch;
    if (setup_opens_on_child(launch->setup)) {
        launch->is_held = true;
        return true;
    }
    if (!state->counters && !open_on(state, OWN_TASK, error))
        return false;
    // A child that is to be traced is forked before `begin`, and would not inherit it from there.
    if (has_symbols(plan))
        ensure_census(state);
    if (state->newborns)
        launch->is_held = launch->is_traced = true;
    launch->counts_nothing = !counters_any_open(state->counters) && covers(plan, plan->counters.items);
    return true;
}

static void hear_stop(void *context, pid_t task)
{
    newborns_handle_stop(context, task);
}

static bool spawned(void *context, pid_t held, struct error *error)
{
    struct state *state = context;
    if (!state->newborns)
        return state->counters || open_on(state, held, error);
    state->tracer = tracer_follow(state->launch->arena, held, hear_stop, state->newborns, error);
    return state->tracer != NULL;
}

static bool child_changed(void *context, pid_t task, int status)
{
    const struct state *state = context;
    return state->tracer && tracer_handle(state->tracer, task, status);
}

static bool begin(void *context, int64_t now_ns, struct error *error)
{
    struct state *state = context;
    // Only now, so that a sampler has had the first call on the memory that a user may lock.
    ensure_census(state);
    state->watch_at = state->census ? now_ns + SHORT_RUN_NS : 0;
    if (state->census)
        census_begin(state->census);
    if (state->lineage)
        lineage_begin(state->lineage);
    if (state->newborns)
        newborns_adopt(state->newborns, state->launch->workload->pid);
    if (!counters_begin(state->counters, error))
        return false;
    if (state->switches)
        switches_collect(state->switches, false);
    return true;
}

static int ready_fd(const void *context)
{
    const struct state *state = context;
    if (state->switches)
        return switches_fd(state->switches);
    return state->census ? census_fd(state->census) : NO_FD;
}

static void drain(void *context)
{
    const struct state *state = context;
    if (state->switches)
        switches_update(state->switches);
    else if (state->lineage)
        lineage_update(state->lineage);
    else if (state->newborns)
        newborns_update(state->newborns);
    else
        census_update(state->census);
}

static int64_t wake_at(const void *context)
{
    const struct state *state = context;
    const int64_t tracers = state->tracer ? tracer_wake_at(state->tracer) : 0;
    return tracers && state->watch_at ? MIN(tracers, state->watch_at) : MAX(tracers, state->watch_at);
}

static void wake(void *context)
{
    struct state *state = context;
    if (state->tracer)
        tracer_wake(state->tracer);
    if (!state->census)
        return;
    state->watch_at = state->lineage ? clock_now_ns() + EXITS_READ_NS : 0;
    census_watch(state->census);
    drain(state);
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
    if (state->lineage)
        return lineage_collect(state->lineage, keep, error);
    if (state->switches)
        switches_collect(state->switches, keep);
    if (state->newborns)
        newborns_collect(state->newborns, keep);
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

static const struct breakdown *take_breakdown(const struct state *state, struct arena *arena, bool whole_run,
                                              struct counter_readings *readings)
{
    const struct setup *setup = state->setup;
    const struct breakdown *breakdown = NULL;
    if (state->lineage)
        breakdown = lineage_take(state->lineage, arena, whole_run, readings);
    else if (state->newborns)
        breakdown = newborns_take(state->newborns, arena, whole_run, readings);
    else
        breakdown = switches_take(state->switches, arena, whole_run);
    if (!breakdown && setup->tasks_kept)
        notes_add(setup->notes,
                  "More than %zu tasks ran, so only their total was kept; --summary keeps each.",
                  setup->tasks_kept);
    return breakdown;
}

static bool end_tracing(const struct state *state, struct counter_readings *readings, struct error *error)
{
    if (!tracer_take(state->tracer, readings, error))
        return false;
    if (workload_exit_status(state->launch->workload))
        notes_add(
            state->setup->notes,
            "The command failed while traced to count each task. Debuggers, strace and LeakSanitizer cannot "
            "work then; for the last, set ASAN_OPTIONS=detect_leaks=0.");
    return true;
}

static bool take(void *context, struct arena *arena, bool whole_run, struct measurement *measurement,
                 struct error *error)
{
    const struct state *state = context;
    counters_take(state->counters, arena, whole_run, measurement->readings);
    if (whole_run && state->tracer && !end_tracing(state, measurement->readings, error))
        return false;
    if (state->lineage || state->switches || state->newborns)
        measurement->breakdown = take_breakdown(state, arena, whole_run, measurement->readings);
    witness_time(state->launch, measurement->readings, &measurement->witness);
    if (state->census)
        witness_processes(state, whole_run, &measurement->witness);
    return true;
}

static void release(void *context)
{
    struct state *state = context;
    tracer_stop(state->tracer);
    newborns_close(state->newborns);
    lineage_close(state->lineage);
    switches_close(state->switches);
    counters_close(state->counters);
    census_close(state->census);
    state->tracer = NULL;
    state->newborns = NULL;
    state->lineage = NULL;
    state->switches = NULL;
    state->counters = NULL;
    state->census = NULL;
}

static void finish(void *context)
{
    const struct state *state = context;
    const struct setup *setup = state->launch->setup;
    if (setup->plan->pass_count > 1 || setup_opens_on_child(setup) || state->newborns)
        release(context);
}

const struct engine engine_counters = {
    .name = "counters",
    .abilities = ENGINE_LEADS | ENGINE_TAKES_HELPERS | ENGINE_KEEPS_TIME | ENGINE_WHOLE_CPUS |
                 ENGINE_ATTACHES | ENGINE_CGROUPS | ENGINE_INTERVALS | ENGINE_NO_INHERIT | ENGINE_REPEATS |
                 ENGINE_PROFILE | ENGINE_BY_TASK,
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
    .child_changed = child_changed,
    .wake_at = wake_at,
    .wake = wake,
    .drop_cgroup = drop_cgroup,
    .collect = collect,
    .take = take,
    .finish = finish,
    .release = release,
};
