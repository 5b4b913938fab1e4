#include "run/coverage.h"

#include <sys/param.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/utf8.h"

// The tracer opens its own anew after each exec, and knows when it cannot.
static bool is_the_tracers(const struct launch *launch, const struct counter *counter)
{
    return launch->is_traced && (counter->source == SOURCE_SYMBOL || launch->setup->within != NO_INDEX);
}

// Whether there was anything to spoil. Resource usage follows a process whatever it executes.
static bool spoil(const struct launch *launch, struct measurement *measurement)
{
    const struct plan *plan = launch->setup->plan;
    bool spoiled = measurement->profile != NULL;
    measurement->profile = NULL;
    for (size_t i = 0; i < plan->counters.count; i++) {
        const struct counter *counter = &plan->counters.items[i];
        struct counter_readings *readings = &measurement->readings[i];
        if (!source_is_perf_event(counter->source) || !status_has_value(readings->status) ||
            readings->left_to_rusage || !plan->groups.items[counter->group].follows_task ||
            !launch_has_counter(launch, counter) || is_the_tracers(launch, counter))
            continue;
        // The census tells which process it was, and the others' rows are whole.
        if (measurement->witness.escaped && measurement->breakdown &&
            breakdown_divides(measurement->breakdown, i))
            readings->has_no_total = true;
        else
            readings->status = STATUS_NOT_COUNTED;
        spoiled = true;
    }
    return spoiled;
}

// Counters are enabled whenever the command is on a CPU, so they cannot all have had less time than its user
// share. Its time in the kernel proves nothing, as it includes what follows the counters' end at each exit.
static bool had_too_little_time(const struct launch *launch, const struct witness *witness)
{
    if (!launch->setup->is_whole_command || launch->is_traced || !witness->has_counters)
        return false;
    return launch->workload->usage.times.user_ns > witness->counted_ns * 11 / 10 + 20 * NS_PER_MS;
}

// The program at which counting stopped, or NULL. Without the list of processes, only the command's own
// program and the kernel's accounting are left to tell.
static const char *find_escape(const struct launch *launch, bool whole_run, const struct witness *witness)
{
    if (witness->escaped)
        return witness->escaped;
    if (witness->most_processes || launch->setup->plan->target->kind != TARGET_COMMAND)
        return NULL;
    struct arena scratch = {0};
    const char *command = launch->setup->command.argv[0];
    const bool gains_privilege = workload_gains_privilege(process_find_program(&scratch, command));
    arena_free(&scratch);
    if (gains_privilege)
        return command;
    return whole_run && had_too_little_time(launch, witness) ? "a program" : NULL;
}

void coverage_check(const struct launch *launch, bool whole_run, struct measurement *measurement)
{
    const char *program = find_escape(launch, whole_run, &measurement->witness);
    struct arena scratch = {0};
    if (program && spoil(launch, measurement))
        notes_add(
            launch->setup->notes,
            "Counting stopped at the exec of %s: the kernel hides a program that changes its user, group or "
            "capabilities, "
            "or that its user may not read. %s.",
            utf8_repair(&scratch, program),
            geteuid() == 0
                ? "Count system-wide with -a"
                : "Run xstat as the user that it runs as, make it readable, or count system-wide with -a");
    arena_free(&scratch);
}
