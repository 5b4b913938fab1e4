#include "engine/usage.h"

#include <sys/param.h>

#include "base/clock.h"

// The kernel divides CPU time between user and kernel by where its timer ticks fall.
enum { TICKS_FOR_A_SPLIT = 5 };

static bool needs_times(const struct plan *plan)
{
    vec_each (counter, &plan->counters)
        if (counter->source == SOURCE_USER_TIME || counter->source == SOURCE_SYSTEM_TIME)
            return true;
    return false;
}

static bool read_times(const struct accounting *accounting, struct cpu_times *times)
{
    const struct target *target = accounting->plan->target;
    const struct workload *workload = accounting->workload;
    if (target->kind == TARGET_COMMAND) {
        *times = workload->usage.times;
        return workload->exited || workload->pid <= 0 || process_add_times(workload->pid, false, times);
    }
    if (target->kind == TARGET_CPUS || target->kind == TARGET_EVERY_THREAD)
        return process_add_cpu_times(&target->cpus, times);
    bool found = true;
    vec_each (id, &target->ids)
        found &= process_add_times(*id, target->kind == TARGET_THREADS, times);
    return found;
}

static void add_difference(struct accounts *sum, const struct accounts *now, const struct accounts *last)
{
    sum->elapsed_ns += now->elapsed_ns - last->elapsed_ns;
    sum->times.user_ns += now->times.user_ns - last->times.user_ns;
    sum->times.system_ns += now->times.system_ns - last->times.system_ns;
    sum->times_missing |= now->times_missing || last->times_missing;
}

void accounting_collect(struct accounting *accounting, int64_t now_ns, bool keep)
{
    struct accounts now = {.elapsed_ns = now_ns};
    now.times_missing = needs_times(accounting->plan) && !read_times(accounting, &now.times);
    now.times.user_ns = MAX(now.times.user_ns, accounting->last.times.user_ns);
    now.times.system_ns = MAX(now.times.system_ns, accounting->last.times.system_ns);
    if (keep) {
        add_difference(&accounting->recent, &now, &accounting->last);
        add_difference(&accounting->total, &now, &accounting->last);
    }
    accounting->last = now;
}

static enum status clock_share_status(const struct accounting *accounting, const struct accounts *accounts,
                                      const struct event *event)
{
    struct timespec tick;
    if (!accounting->is_whole) {
        notes_add(accounting->notes,
                  "Not supported: %s. The kernel's clocks ignore :u and :k, and accounting gives the split "
                  "only for "
                  "a whole command; user_time and system_time come nearest.",
                  event->name);
        return STATUS_NOT_SUPPORTED;
    }
    if (clock_getres(CLOCK_MONOTONIC_COARSE, &tick) == 0 &&
        accounts->times.user_ns + accounts->times.system_ns >= TICKS_FOR_A_SPLIT * tick.tv_nsec)
        return STATUS_COUNTED;
    notes_add(accounting->notes,
              "Not supported: one context's share of a clock. The command ran for fewer than %d timer "
              "ticks, too few for the kernel to tell user time from its own.",
              TICKS_FOR_A_SPLIT);
    return STATUS_NOT_SUPPORTED;
}

static void take_one(const struct accounting *accounting, struct arena *arena,
                     const struct accounts *accounts, const struct counter *counter,
                     struct counter_readings *readings)
{
    const struct event *event = plan_event_of(accounting->plan, counter);
    const struct workload *workload = accounting->workload;
    const uint64_t elapsed = (uint64_t)accounts->elapsed_ns;
    if (counter->source == SOURCE_ELAPSED) {
        readings_set_single(arena, readings, elapsed, elapsed);
    } else if (counter->source == SOURCE_PEAK_MEMORY) {
        readings_set_single(arena, readings, workload ? workload->usage.peak_bytes : 0, elapsed);
        readings->status = workload && workload->exited ? STATUS_COUNTED : STATUS_NOT_COUNTED;
    } else {
        const uint64_t time = (uint64_t)(counter->source == SOURCE_USER_TIME ? accounts->times.user_ns
                                                                             : accounts->times.system_ns);
        readings_set_single(arena, readings, time, time);
        readings->status = !event_is_tool(event)     ? clock_share_status(accounting, accounts, event)
                           : accounts->times_missing ? STATUS_NOT_COUNTED
                                                     : STATUS_COUNTED;
    }
}

void accounting_take(struct accounting *accounting, struct arena *arena, bool whole_run,
                     const struct open_state *states, struct counter_readings *readings)
{
    const struct plan *plan = accounting->plan;
    // The command's time starts at its exec: the fork, and any wait for a CPU after it, are xstat's.
    if (whole_run && accounting->is_whole && accounting->workload->exec_ns)
        accounting->total.elapsed_ns = accounting->last.elapsed_ns - accounting->workload->exec_ns;
    const struct accounts *accounts = whole_run ? &accounting->total : &accounting->recent;
    for (size_t i = 0; i < plan->counters.count; i++) {
        const struct counter *counter = &plan->counters.items[i];
        if (plan->groups.items[counter->group].pass != accounting->pass)
            continue;
        if (counter->source >= SOURCE_ELAPSED)
            take_one(accounting, arena, accounts, counter, &readings[i]);
        else if (states[i].switches_by_rusage)
            readings_set_single(arena, &readings[i], accounting->workload->usage.switches,
                                (uint64_t)(accounts->times.user_ns + accounts->times.system_ns));
        // Counting was off the whole time.
        if (accounts->elapsed_ns == 0 && counter->source != SOURCE_ELAPSED &&
            status_has_value(readings[i].status))
            readings[i].status = STATUS_NOT_COUNTED;
    }
    accounting->recent = (struct accounts){0};
}
