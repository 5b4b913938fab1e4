#include "run/coverage.h"

#include <sys/param.h>

#include "base/clock.h"

static void spoil_task_counts(const struct plan *plan, struct counter_readings *readings)
{
    for (size_t i = 0; i < plan->counters.count; i++) {
        const struct counter *counter = &plan->counters.items[i];
        if (source_is_perf_event(counter->source) && status_has_value(readings[i].status) &&
            plan->groups.items[counter->group].follows_task)
            readings[i].status = STATUS_NOT_COUNTED;
    }
}

// Counters are enabled whenever the command is on a CPU, so they cannot all have had less time than its user
// share.
static bool stopped_midway(const struct launch *launch, const struct counter_readings *readings)
{
    if (!launch->setup->is_whole_command || launch->is_traced)
        return false;
    const struct plan *plan = launch->setup->plan;
    int64_t longest = -1;
    for (size_t i = 0; i < plan->counters.count; i++) {
        const struct counter *counter = &plan->counters.items[i];
        if (counter->source == SOURCE_KERNEL && launch_has_counter(launch, counter) && readings[i].count &&
            readings[i].places->task == OWN_TASK)
            longest = MAX(longest, (int64_t)readings[i].values[0].enabled);
    }
    return longest >= 0 && launch->workload->usage.times.user_ns > longest * 11 / 10 + 20 * NS_PER_MS;
}

void coverage_check(const struct launch *launch, bool gains_privilege, struct counter_readings *readings)
{
    const struct setup *setup = launch->setup;
    if (gains_privilege) {
        spoil_task_counts(setup->plan, readings);
        notes_add(setup->notes,
                  "Counting stopped at the exec of %s, which is set-uid or otherwise gains privilege. "
                  "Run xstat with that privilege, or count system-wide with -a.",
                  launch->workload->name);
    } else if (stopped_midway(launch, readings)) {
        spoil_task_counts(setup->plan, readings);
        notes_add(setup->notes,
                  "Counting stopped in part of the command, as it does at a set-uid exec, so the counts "
                  "would be too low. Run xstat with that privilege, or count system-wide with -a.");
    }
}
