#include "engine/usage.h"

#include <sys/param.h>

#include "base/clock.h"
#include "engine/simulated.h"

// The kernel divides CPU time between user and kernel by where its timer ticks fall.
enum { TICKS_FOR_A_SPLIT = 5 };

struct clocks {
    int64_t elapsed_ns;
    struct cpu_times times;
    bool times_missing;
};

struct state {
    const struct launch *launch;
    struct clocks last;          // as they stood at the last edge
    struct clocks recent, total; // what was kept since the last take, and in the whole pass
};

static bool covers(const struct plan *plan, const struct counter *counter)
{
    (void)plan;
    return !source_is_perf_event(counter->source);
}

static bool prepare(void *context, struct launch *launch, struct error *error)
{
    (void)error;
    *(struct state *)context = (struct state){.launch = launch};
    return true;
}

static bool needs_times(const struct plan *plan)
{
    vec_each (counter, &plan->counters)
        if (counter->source == SOURCE_USER_TIME || counter->source == SOURCE_SYSTEM_TIME)
            return true;
    return false;
}

static bool read_times(const struct launch *launch, struct cpu_times *times)
{
    const struct target *target = launch->setup->plan->target;
    const struct workload *workload = launch->workload;
    if (target->kind == TARGET_COMMAND) {
        *times = workload->usage.times;
        if (workload->exited || workload->pid <= 0)
            return true;
        return process_add_times(workload->pid, false, times);
    }
    if (target->kind == TARGET_CPUS || target->kind == TARGET_EVERY_THREAD)
        return process_add_cpu_times(&target->cpus, times);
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
    sum->times_missing |= now->times_missing || last->times_missing;
}

static bool collect(void *context, int64_t now_ns, bool keep, struct error *error)
{
    (void)error;
    struct state *state = context;
    struct clocks now = {.elapsed_ns = now_ns};
    if (needs_times(state->launch->setup->plan))
        now.times_missing = !read_times(state->launch, &now.times);
    now.times.user_ns = MAX(now.times.user_ns, state->last.times.user_ns);
    now.times.system_ns = MAX(now.times.system_ns, state->last.times.system_ns);
    if (keep) {
        add_difference(&state->recent, &now, &state->last);
        add_difference(&state->total, &now, &state->last);
    }
    state->last = now;
    return true;
}

static bool begin(void *context, int64_t now_ns, struct error *error)
{
    return collect(context, now_ns, false, error);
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

static enum status cpu_time_status(const struct setup *setup, const struct clocks *clocks,
                                   const struct counter *counter)
{
    const struct event *event = plan_event_of(setup->plan, counter);
    if (!event_is_tool(event))
        return clock_share_status(setup, clocks, event);
    return clocks->times_missing ? STATUS_NOT_COUNTED : STATUS_COUNTED;
}

static void take_one(const struct launch *launch, struct arena *arena, const struct clocks *clocks,
                     const struct counter *counter, struct counter_readings *readings)
{
    const struct workload *workload = launch->workload;
    const uint64_t elapsed = (uint64_t)clocks->elapsed_ns;
    const uint64_t user = (uint64_t)clocks->times.user_ns, system = (uint64_t)clocks->times.system_ns;
    switch (counter->source) {
    case SOURCE_ELAPSED:
        readings_set_single(arena, readings, elapsed, elapsed);
        readings->status = STATUS_COUNTED;
        break;
    case SOURCE_PEAK_MEMORY:
        readings_set_single(arena, readings, workload ? workload->usage.peak_bytes : 0, elapsed);
        readings->status = workload && workload->exited ? STATUS_COUNTED : STATUS_NOT_COUNTED;
        break;
    case SOURCE_USER_TIME:
        readings_set_single(arena, readings, user, user);
        readings->status = cpu_time_status(launch->setup, clocks, counter);
        break;
    case SOURCE_SYSTEM_TIME:
        readings_set_single(arena, readings, system, system);
        readings->status = cpu_time_status(launch->setup, clocks, counter);
        break;
    case SOURCE_SYSCALLS:
        simulated_refuse_syscalls(launch->setup->plan, counter, launch->setup->notes, readings);
        break;
    case SOURCE_KERNEL:
    case SOURCE_SYMBOL:
        if (workload && readings->left_to_rusage)
            readings_set_single(arena, readings, workload->usage.switches, user + system);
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
    for (size_t i = 0; i < plan->counters.count; i++)
        if (launch_has_counter(launch, &plan->counters.items[i]))
            take_one(launch, arena, whole_run ? &state->total : &state->recent, &plan->counters.items[i],
                     &measurement->readings[i]);
    state->recent = (struct clocks){0};
    return true;
}

const struct engine engine_usage = {
    .name = "usage",
    .abilities = ENGINE_WHOLE_CPUS | ENGINE_ATTACHES | ENGINE_CGROUPS | ENGINE_INTERVALS | ENGINE_NO_INHERIT |
                 ENGINE_REPEATS | ENGINE_PROFILE,
    .restriction = "resource usage knows nothing of functions",
    .state_size = sizeof(struct state),
    .covers = covers,
    .prepare = prepare,
    .begin = begin,
    .collect = collect,
    .take = take,
};
