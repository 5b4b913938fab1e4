#include "engine/usage.h"

#include <sys/param.h>

#include "base/clock.h"
#include "engine/family_times.h"
#include "engine/footprint.h"
#include "engine/simulated.h"
#include "engine/traffic.h"
#include "perf/accounted.h"

// The kernel divides CPU time between user and kernel by where its timer ticks fall.
enum { TICKS_FOR_A_SPLIT = 5 };

struct clocks {
    int64_t elapsed_ns;
    struct cpu_times times;
    bool times_missing;
    int64_t taken_away_ns; // under -p; see process_time_taken_away
};

struct state {
    const struct launch *launch;
    struct clocks last;          // as they stood at the last edge
    struct clocks recent, total; // what was kept since the last take, and in the whole pass
    struct footprint footprint;
    struct traffic traffic;
    struct family_times family;
    struct usage usage; // of the command at the last edge, with its living processes
    bool any_living;
};

// What a take draws on.
struct account {
    const struct state *state;
    const struct clocks *clocks;
    const struct witness *witness;
    bool is_short; // the kernel's accounting has missed some processes
};

static bool covers(const struct plan *plan, const struct counter *counter)
{
    (void)plan;
    return !source_is_perf_event(counter->source) && !source_is_readout(counter->source);
}

static bool prepare(void *context, struct launch *launch, struct error *error)
{
    (void)error;
    *(struct state *)context = (struct state){.launch = launch};
    launch->checks_sigchld = traffic_is_wanted(launch);
    return true;
}

static bool has_source(const struct plan *plan, enum event_source source)
{
    vec_each (counter, &plan->counters)
        if (counter->source == source)
            return true;
    return false;
}

static bool needs_times(const struct plan *plan)
{
    return has_source(plan, SOURCE_USER_TIME) || has_source(plan, SOURCE_SYSTEM_TIME);
}

// A process's usage reaches xstat only when it has been reaped, so that of the living comes from /proc.
static bool read_command(struct state *state)
{
    const struct workload *workload = state->launch->workload;
    struct usage *usage = &state->usage;
    *usage = workload->usage;
    state->any_living = workload->pid > 0 && (!workload->exited || workload->has_survivors);
    if (!state->any_living)
        return true;
    struct arena scratch = {0};
    const relative_vec family = family_list(&scratch, &workload->earlier_children);
    vec_each (one, &family) {
        usage->times.user_ns += one->times.user_ns;
        usage->times.system_ns += one->times.system_ns;
        usage->minor_faults += one->minor_faults;
        usage->major_faults += one->major_faults;
    }
    arena_free(&scratch);
    state->any_living = family.count > 0;
    return state->any_living || workload->exited;
}

static bool read_times(struct state *state, struct cpu_times *times)
{
    const struct target *target = state->launch->setup->plan->target;
    if (target->kind == TARGET_COMMAND) {
        const bool found = read_command(state);
        *times = state->usage.times;
        return found;
    }
    if (target->kind == TARGET_CPUS || target->kind == TARGET_EVERY_THREAD)
        return process_add_cpu_times(&target->cpus, times);
    if (target->with_descendants)
        return family_times_add(&state->family, &target->ids, times);
    bool found = true;
    vec_each (id, &target->ids)
        found &= process_add_times(*id, target->kind == TARGET_THREADS, times);
    return found;
}

static void add_difference(struct clocks *sum, const struct clocks *now, const struct clocks *last)
{
    sum->elapsed_ns += now->elapsed_ns - last->elapsed_ns;
    sum->times.user_ns += now->times.user_ns - last->times.user_ns;
    sum->times.system_ns += now->times.system_ns - last->times.system_ns;
    sum->taken_away_ns += now->taken_away_ns - last->taken_away_ns;
    sum->times_missing |= now->times_missing || last->times_missing;
}

static bool collect(void *context, int64_t now_ns, bool keep, struct error *error)
{
    (void)error;
    struct state *state = context;
    struct clocks now = {.elapsed_ns = now_ns};
    const struct plan *plan = state->launch->setup->plan;
    if (needs_times(plan)) {
        now.times_missing = !read_times(state, &now.times);
        now.taken_away_ns = plan->target->kind == TARGET_PROCESSES ? process_time_taken_away() : 0;
    }
    // A family's sum may truly fall, and the next span starts from there.
    if (!now.times_missing || !plan->target->with_descendants) {
        now.times.user_ns = MAX(now.times.user_ns, state->last.times.user_ns);
        now.times.system_ns = MAX(now.times.system_ns, state->last.times.system_ns);
    }
    if (keep) {
        add_difference(&state->recent, &now, &state->last);
        add_difference(&state->total, &now, &state->last);
    }
    state->last = now;
    traffic_collect(&state->traffic, state->launch, keep);
    return true;
}

static bool begin(void *context, int64_t now_ns, struct error *error)
{
    struct state *state = context;
    const struct launch *launch = state->launch;
    if (launch->setup->command.argv && launch->pass == 0 &&
        has_source(launch->setup->plan, SOURCE_PEAK_MEMORY))
        state->footprint = footprint_begin(now_ns);
    return collect(context, now_ns, false, error);
}

static int64_t wake_at(const void *context)
{
    const struct state *state = context;
    return state->footprint.due_ns;
}

static void wake(void *context)
{
    struct state *state = context;
    const struct workload *workload = state->launch->workload;
    footprint_look(&state->footprint, &workload->earlier_children, workload->pid);
}

static uint64_t accounted_in(const struct usage *usage, enum accounted figure)
{
    switch (figure) {
    case ACCOUNTED_CPU_TIME:
        return (uint64_t)(usage->times.user_ns + usage->times.system_ns);
    case ACCOUNTED_FAULTS:
        return usage->minor_faults + usage->major_faults;
    case ACCOUNTED_MINOR_FAULTS:
        return usage->minor_faults;
    case ACCOUNTED_MAJOR_FAULTS:
        return usage->major_faults;
    case ACCOUNTED_SWITCHES:
        return usage->switches;
    default:
        return 0;
    }
}

// The kernel keeps no account of the children of a process that ignores SIGCHLD, but counters follow them.
// Neither sign will do alone: counters' time includes what a hypervisor steals, and their faults include
// those that end in a signal.
static bool counters_saw_more(const struct state *state, const struct measurement *measurement)
{
    const struct launch *launch = state->launch;
    const struct plan *plan = launch->setup->plan;
    if (!launch->setup->is_whole_command || measurement->witness.most_processes == 1 || state->any_living ||
        (uint64_t)measurement->witness.counted_ns <= accounted_in(&state->usage, ACCOUNTED_CPU_TIME))
        return false;
    for (size_t i = 0; i < plan->counters.count; i++) {
        const struct counter *counter = &plan->counters.items[i];
        const enum accounted figure = accounted_as(&counter->encoding.attr);
        struct reading sum = {0};
        readings_add_up(&measurement->readings[i], &sum);
        if ((figure == ACCOUNTED_FAULTS || figure == ACCOUNTED_MINOR_FAULTS) &&
            launch_has_counter(launch, counter) && sum.value > accounted_in(&state->usage, figure))
            return true;
    }
    return false;
}

static enum status refuse_short_account(const struct account *account)
{
    notes_add(account->state->launch->setup->notes,
              "Not counted: what comes from the kernel's accounting, such as user_time. It leaves out the "
              "children of a process that ignores SIGCHLD.");
    return STATUS_NOT_COUNTED;
}

// For task-clock:u and its like.
static enum status clock_share_status(const struct setup *setup, const struct clocks *clocks,
                                      const struct event *event)
{
    if (!setup->is_whole_command) {
        notes_add(setup->notes,
                  "Not supported: %s. The kernel's clocks ignore :u and :k, and accounting gives the split "
                  "only for a whole command; user_time and system_time come nearest.",
                  event->name);
        return STATUS_NOT_SUPPORTED;
    }
    struct timespec tick;
    if (clock_getres(CLOCK_MONOTONIC_COARSE, &tick) == 0 &&
        clocks->times.user_ns + clocks->times.system_ns >= TICKS_FOR_A_SPLIT * tick.tv_nsec)
        return STATUS_COUNTED;
    notes_add(setup->notes,
              "Not supported: one context's share of a clock. The command ran for fewer than %d timer "
              "ticks, too few for the kernel to tell user time from its own.",
              TICKS_FOR_A_SPLIT);
    return STATUS_NOT_SUPPORTED;
}

// A child's time reaches a running process all at once when it is reaped, and an orphan's never does.
// Counters have it as it is used. They miss the kernel's work at each exit, so only user time can be too
// much.
static bool counters_contradict_times(const struct account *account)
{
    const int64_t rounding_ns = 40 * NS_PER_MS; // /proc gives four figures in hundredths of a second
    const struct target *target = account->state->launch->setup->plan->target;
    const struct witness *witness = account->witness;
    const struct clocks *clocks = account->clocks;
    if (target->kind != TARGET_PROCESSES || target->no_inherit || !witness->has_counters)
        return false;
    const int64_t margin_ns = witness->counted_ns / 10 + rounding_ns;
    if (!witness->escaped && clocks->times.user_ns > witness->counted_ns + margin_ns)
        return true;
    if (witness->saw_no_birth && !target->with_descendants)
        return false;
    const int64_t least_ns = witness->counted_ns - MIN(clocks->taken_away_ns, witness->counted_ns / 2);
    return clocks->times.user_ns + clocks->times.system_ns < least_ns - margin_ns;
}

static enum status cpu_time_status(const struct account *account, const struct counter *counter)
{
    const struct setup *setup = account->state->launch->setup;
    const struct event *event = plan_event_of(setup->plan, counter);
    if (account->is_short)
        return refuse_short_account(account);
    if (!event_is_tool(event))
        return clock_share_status(setup, account->clocks, event);
    if (account->clocks->times_missing)
        return STATUS_NOT_COUNTED;
    if (!counters_contradict_times(account))
        return STATUS_COUNTED;
    notes_add(setup->notes,
              "Not counted: user_time and system_time, where counters saw another CPU time. The "
              "kernel adds a child's only when it is reaped, and an orphan's never; use task-clock.");
    return STATUS_NOT_COUNTED;
}

static enum status measure_memory(const struct account *account, enum event_source source, uint64_t *bytes)
{
    const struct state *state = account->state;
    const struct workload *workload = state->launch->workload;
    if (!workload || !workload->exited)
        return STATUS_NOT_COUNTED;
    const uint64_t largest = MAX(workload->usage.largest_bytes, state->footprint.largest_bytes);
    *bytes = largest;
    if (source == SOURCE_LARGEST_PROCESS)
        return STATUS_COUNTED;
    const char *obstacle =
        footprint_peak(&state->footprint, largest, account->witness->most_processes, bytes);
    if (!obstacle)
        return STATUS_COUNTED;
    notes_add(state->launch->setup->notes,
              "Not counted: peak_memory. %s; -e largest_process gives the peak of the largest one.",
              obstacle);
    return STATUS_NOT_COUNTED;
}

// Where the account will not do, a counter of user space stands, under that name.
static void stand_in(const struct account *account, struct arena *arena, const struct counter *counter,
                     struct counter_readings *readings)
{
    const struct state *state = account->state;
    const enum accounted figure = accounted_as(&counter->encoding.attr);
    if (account->is_short) {
        readings->left_to_rusage = false;
        if (!readings->count)
            readings->status = refuse_short_account(account);
        return;
    }
    // /proc does not give a living process's switches together with its children's.
    if (figure == ACCOUNTED_SWITCHES && state->any_living) {
        readings->status = STATUS_NOT_COUNTED;
        notes_add(state->launch->setup->notes,
                  "Not counted: %s. Without privilege it is known only once every process has ended.",
                  plan_counter_name(state->launch->setup->plan, counter));
        return;
    }
    const uint64_t total = accounted_in(&state->usage, figure);
    const uint64_t own = accounted_in(&state->launch->workload->before_exec, figure);
    readings_set_single(arena, readings, total - MIN(own, total),
                        accounted_in(&state->usage, ACCOUNTED_CPU_TIME));
    readings->context = CONTEXT_ALL;
}

static void take_one(const struct account *account, struct arena *arena, const struct counter *counter,
                     struct counter_readings *readings)
{
    const struct launch *launch = account->state->launch;
    const struct clocks *clocks = account->clocks;
    uint64_t bytes = 0;
    const uint64_t elapsed = (uint64_t)clocks->elapsed_ns;
    const uint64_t user = (uint64_t)clocks->times.user_ns, system = (uint64_t)clocks->times.system_ns;
    switch (counter->source) {
    case SOURCE_ELAPSED:
        readings_set_single(arena, readings, elapsed, elapsed);
        readings->status = STATUS_COUNTED;
        break;
    case SOURCE_PEAK_MEMORY:
    case SOURCE_LARGEST_PROCESS:
        readings->status = measure_memory(account, counter->source, &bytes);
        readings_set_single(arena, readings, bytes, elapsed);
        break;
    case SOURCE_USER_TIME:
        readings_set_single(arena, readings, user, user);
        readings->status = cpu_time_status(account, counter);
        break;
    case SOURCE_SYSTEM_TIME:
        readings_set_single(arena, readings, system, system);
        readings->status = cpu_time_status(account, counter);
        break;
    case SOURCE_READ_BYTES:
    case SOURCE_WRITTEN_BYTES:
    case SOURCE_CONSTANT:
    case SOURCE_SENSOR:
        break; // see traffic_take and engine_readouts
    case SOURCE_SYSCALLS:
    case SOURCE_ALLOCATIONS:
    case SOURCE_ALLOCATED_BYTES:
        simulated_refuse_unsimulated(launch->setup->plan, counter, launch->setup->notes, readings);
        break;
    case SOURCE_KERNEL:
    case SOURCE_SYMBOL:
        if (launch->workload && readings->left_to_rusage)
            stand_in(account, arena, counter, readings);
        break;
    }
}

static bool take(void *context, struct arena *arena, bool whole_run, struct measurement *measurement,
                 struct error *error)
{
    (void)error;
    struct state *state = context;
    const struct launch *launch = state->launch;
    const struct plan *plan = launch->setup->plan;
    // The command's time starts at its exec: the fork, and any wait for a CPU after it, are xstat's.
    if (whole_run && launch->setup->is_whole_command && launch->workload->exec_ns)
        state->total.elapsed_ns = state->last.elapsed_ns - launch->workload->exec_ns;
    const struct account account = {
        .state = state,
        .clocks = whole_run ? &state->total : &state->recent,
        .witness = &measurement->witness,
        .is_short = plan->target->kind == TARGET_COMMAND &&
                    (state->footprint.loses_children || counters_saw_more(state, measurement)),
    };
    for (size_t i = 0; i < plan->counters.count; i++)
        if (launch_has_counter(launch, &plan->counters.items[i]))
            take_one(&account, arena, &plan->counters.items[i], &measurement->readings[i]);
    traffic_take(&state->traffic, launch, arena, whole_run, account.is_short, measurement);
    state->recent = (struct clocks){0};
    return true;
}

static void finish(void *context)
{
    struct state *state = context;
    family_times_free(&state->family);
}

const struct engine engine_usage = {
    .name = "usage",
    .abilities = ENGINE_WHOLE_CPUS | ENGINE_ATTACHES | ENGINE_CGROUPS | ENGINE_INTERVALS | ENGINE_NO_INHERIT |
                 ENGINE_REPEATS | ENGINE_PROFILE | ENGINE_BY_TASK,
    .restriction = "resource usage knows nothing of functions",
    .state_size = sizeof(struct state),
    .covers = covers,
    .prepare = prepare,
    .begin = begin,
    .wake_at = wake_at,
    .wake = wake,
    .collect = collect,
    .take = take,
    .finish = finish,
};
