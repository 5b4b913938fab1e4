#include "engine/counters.h"

#include <sys/param.h>
#include <sys/resource.h>

#include "base/clock.h"
#include "engine/divide/method.h"
#include "engine/strays.h"
#include "machine/topology.h"
#include "perf/attach.h"
#include "perf/census.h"

#define SHORT_RUN_NS (4 * NS_PER_MS)

// A census takes an event for each thread and CPU. A few threads get one whatever that comes to.
enum { CENSUS_FDS_MAX = 2048, FEW_THREADS = 16 };

struct state {
    const struct setup *setup;
    const struct launch *launch;
    struct counters *counters; // or NULL
    pid_t task;                // that they were opened on
    struct census *census;     // or NULL
    int64_t watch_at;          // until when the census is left to gather records; or 0

    struct divide_method method; // zeros until one is needed
    struct divider divider;      // the method's while it is open, and else zeros
    void *division;              // its state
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

// Without a census, any thread may have started a task, and so each needs a second set of counters.
static bool spares_second_sets(const struct setup *setup, size_t threads, size_t cpus)
{
    const size_t counters = setup->plan->counters.count;
    struct rlimit files = {0};
    getrlimit(RLIMIT_NOFILE, &files);
    return setup->division == TASKS_BY_THREAD && cpus <= counters &&
           threads * (cpus + counters) + CENSUS_FDS_MAX < files.rlim_max;
}

static struct census *open_census(const struct state *state, const int_vec *tasks)
{
    const struct setup *setup = state->setup;
    const struct target *target = setup->plan->target;
    const bool is_command = target->kind == TARGET_COMMAND;
    if ((!is_command && !target->ids.count) || !machine_is_host(setup->machine))
        return NULL;
    const cpuset *cpus = topology_online(setup->machine);
    if (tasks->count > FEW_THREADS && tasks->count * cpus->count > CENSUS_FDS_MAX &&
        !spares_second_sets(setup, tasks->count, cpus->count))
        return NULL;
    const bool has_strays = strays_are_watched(setup->plan);
    const enum census_kind kind = has_strays ? CENSUS_FILES : state->method.census;
    struct census *census = census_open(cpus, tasks, !target->no_inherit, kind);
    if (census && has_strays)
        strays_listen(census, setup->plan);
    return census;
}

static void ensure_census(struct state *state)
{
    const int_vec command = {.items = &state->task, .count = 1};
    if (!state->census && !state->divider.needs_births)
        state->census = open_census(
            state, state->setup->plan->target->kind == TARGET_COMMAND ? &command : state->launch->threads);
}

// Before the counters, so that it has the birth of every task that inherits them.
static void open_census_first(void *context, const int_vec *tasks)
{
    struct state *state = context;
    census_close(state->census);
    state->census = open_census(state, tasks);
}

static struct counters_request request_for(struct state *state, size_t pass)
{
    struct counters_request request = counters_request_for(state->setup, pass);
    if (!request.is_divided)
        return request;
    if (!state->method.divider)
        state->method = divide_method_for(state->setup);
    divide_method_adjust(state->method, &request);
    if (state->method.divider->needs_births) {
        request.before_open = open_census_first;
        request.context = state;
    }
    return request;
}

// Once the counters are open. False if they are not.
static bool divide(struct state *state, struct error *error)
{
    if (!state->counters || !state->method.divider)
        return state->counters != NULL;
    const struct divider_request request = {
        .setup = state->setup, .counters = state->counters, .census = state->census};
    state->division = state->method.divider->open(&request, error);
    if (!state->division)
        return false;
    state->divider = *state->method.divider;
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
    if (divider_traces(&state->divider))
        launch->is_held = launch->is_traced = true;
    launch->counts_nothing = !counters_any_open(state->counters) && covers(plan, plan->counters.items);
    return true;
}

static bool spawned(void *context, pid_t held, struct error *error)
{
    struct state *state = context;
    if (state->divider.spawned)
        return state->divider.spawned(state->division, state->launch, held, error);
    return state->counters || open_on(state, held, error);
}

static bool child_changed(void *context, pid_t task, int status)
{
    const struct state *state = context;
    return state->divider.child_changed && state->divider.child_changed(state->division, task, status);
}

static bool is_suspended(const void *context)
{
    const struct state *state = context;
    return state->divider.is_suspended && state->divider.is_suspended(state->division);
}

static bool begin(void *context, int64_t now_ns, struct error *error)
{
    struct state *state = context;
    // Only now, so that a sampler has had the first call on the memory that a user may lock.
    ensure_census(state);
    state->watch_at = state->census ? now_ns + SHORT_RUN_NS : 0;
    if (state->census)
        census_begin(state->census);
    else if (strays_are_watched(state->setup->plan))
        notes_add(state->setup->notes,
                  "Files that are loaded from now on get no probe, and are not noticed.");
    if (state->divider.begin)
        return state->divider.begin(state->division, error);
    return counters_begin(state->counters, error);
}

static int ready_fd(const void *context)
{
    const struct state *state = context;
    if (state->divider.fd)
        return state->divider.fd(state->division);
    return state->census && !state->watch_at ? census_fd(state->census) : NO_FD;
}

static void update(const struct state *state)
{
    if (state->divider.update)
        state->divider.update(state->division);
    else
        census_update(state->census);
}

// Each program gives several records, and to wake for each would slow a build.
static void drain(void *context)
{
    struct state *state = context;
    update(state);
    if (strays_are_watched(state->setup->plan))
        state->watch_at = clock_now_ns() + SHORT_RUN_NS;
}

static int64_t wake_at(const void *context)
{
    const struct state *state = context;
    const int64_t dividers = state->divider.wake_at ? state->divider.wake_at(state->division) : 0;
    return dividers && state->watch_at ? MIN(dividers, state->watch_at) : MAX(dividers, state->watch_at);
}

static void wake(void *context)
{
    struct state *state = context;
    if (state->divider.wake)
        state->divider.wake(state->division);
    if (!state->census)
        return;
    state->watch_at = 0;
    census_watch(state->census);
    if (!state->divider.wake)
        update(state);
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
    if (state->divider.collect)
        return state->divider.collect(state->division, keep, error);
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

// Call before the readings are divided. A task's counter is enabled only while it, or an heir, is on a CPU.
static void witness_attached_time(const struct launch *launch, const struct counter_readings *readings,
                                  struct witness *witness)
{
    const struct plan *plan = launch->setup->plan;
    for (size_t i = 0; i < plan->counters.count; i++) {
        const struct counter *counter = &plan->counters.items[i];
        const struct group *group = &plan->groups.items[counter->group];
        if (!covers(plan, counter) || !launch_has_counter(launch, counter) || !readings[i].count ||
            !status_has_value(readings[i].status) || !group->follows_task || group->cpus.count)
            continue;
        struct reading sum = {0};
        readings_add_up(&readings[i], &sum);
        witness->has_counters = true;
        witness->counted_ns = MAX(witness->counted_ns, (int64_t)sum.enabled);
    }
}

static void witness_processes(const struct state *state, bool whole_run, struct witness *witness)
{
    const struct launch *launch = state->launch;
    const bool is_command = launch->setup->plan->target->kind == TARGET_COMMAND;
    const struct census_findings *findings = census_update(state->census);
    if (findings->is_complete && is_command && !setup_opens_on_child(launch->setup))
        witness->most_processes = findings->most_processes;
    witness->saw_no_birth = findings->is_complete && !findings->has_births;
    if (findings->escaped.count || (whole_run && *findings->program))
        witness->escaped = findings->program;
    // Intervals are whole again once such a process has gone, unless it may have left orphans. Those of
    // the command come to xstat; those of any other target cannot be told from strangers.
    if (whole_run || !findings->escaped.count)
        return;
    if (is_command ? workload_signal_all(launch->workload, 0) <= 1 : launch->setup->plan->target->no_inherit)
        census_forget_gone(state->census);
}

static bool take_breakdown(const struct state *state, struct arena *arena, bool whole_run,
                           struct measurement *measurement, struct error *error)
{
    const struct setup *setup = state->setup;
    measurement->breakdown = NULL;
    if (!state->divider.take(state->division, arena, whole_run, measurement, error))
        return false;
    if (measurement->breakdown && measurement->breakdown->may_lack_tasks)
        notes_add(
            setup->notes,
            "The kernel dropped records of tasks, because xstat fell behind. So there may have been more "
            "than are listed, and " NAMELESS_TASK " stands for those whose names were lost.");
    if (!measurement->breakdown && setup->tasks_kept)
        notes_add(setup->notes,
                  "More than %zu tasks ran, so only their total was kept; --summary keeps each.",
                  setup->tasks_kept);
    return true;
}

static bool take(void *context, struct arena *arena, bool whole_run, struct measurement *measurement,
                 struct error *error)
{
    const struct state *state = context;
    counters_take(state->counters, arena, whole_run, measurement->readings);
    if (state->setup->plan->target->kind == TARGET_PROCESSES)
        witness_attached_time(state->launch, measurement->readings, &measurement->witness);
    if (state->division && !take_breakdown(state, arena, whole_run, measurement, error))
        return false;
    witness_time(state->launch, measurement->readings, &measurement->witness);
    if (state->census)
        witness_processes(state, whole_run, &measurement->witness);
    return true;
}

static void release(void *context)
{
    struct state *state = context;
    if (state->division)
        state->divider.close(state->division);
    counters_close(state->counters);
    census_close(state->census);
    state->divider = (struct divider){0};
    state->division = NULL;
    state->counters = NULL;
    state->census = NULL;
}

static void finish(void *context)
{
    const struct state *state = context;
    const struct setup *setup = state->launch->setup;
    if (setup->plan->pass_count > 1 || setup_opens_on_child(setup) || divider_traces(&state->divider))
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
    .is_suspended = is_suspended,
    .wake_at = wake_at,
    .wake = wake,
    .drop_cgroup = drop_cgroup,
    .collect = collect,
    .take = take,
    .finish = finish,
    .release = release,
};
