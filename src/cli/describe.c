#include "cli/describe.h"

#include <math.h>
#include <string.h>
#include <sys/utsname.h>
#include <time.h>

#include "base/text.h"
#include "machine/identity.h"
#include "machine/launcher.h"
#include "machine/topology.h"

static const char *title_of(struct arena *arena, const struct options *options, const struct target *target,
                            const string_vec *command)
{
    if (target->kind == TARGET_PROCESSES)
        return arena_printf(arena, "process id '%s'%s", options->pids,
                            options->children ? " and descendants" : "");
    if (target->kind == TARGET_THREADS)
        return arena_printf(arena, "thread id '%s'", options->tids);
    if (target->kind == TARGET_COMMAND)
        return arena_printf(arena, "'%s'", text_join(arena, command, " ", SIZE_MAX));
    return options->cpus ? arena_printf(arena, "'CPU(s) %s'", options->cpus) : "'system wide'";
}

static const char *target_in_words(struct arena *arena, const struct target *target)
{
    if (target->kind == TARGET_CPUS)
        return arena_printf(arena, "CPUs %s", cpuset_format(arena, &target->cpus));
    return target->kind == TARGET_COMMAND ? "the command" : "running tasks";
}

// Results that differ in this measure different things.
static const char *coverage_of(struct arena *arena, const struct options *options,
                               const struct target *target)
{
    const char *coverage = target_in_words(arena, target);
    if (options->children)
        coverage = arena_printf(arena, "%s, with descendants", coverage);
    if (options->no_inherit)
        coverage = arena_printf(arena, "%s, without children", coverage);
    if (options->delay_ms || options->control)
        coverage = arena_printf(arena, "%s, with a delay of %jd ms%s", coverage, (intmax_t)options->delay_ms,
                                options->control ? " and --control" : "");
    vec_each (option, &options->events)
        if (option->filter)
            coverage = arena_printf(arena, "%s, %s where %s", coverage, option->list, option->filter);
    return coverage;
}

static void describe_machine(struct machine *machine, struct result *result)
{
    struct utsname system = {0};
    uname(&system);
    result->host = arena_strdup(machine->arena, system.nodename);
    result->rank = launcher_rank(machine->arena);
    result->period.from = period_now();
    result->machine = (struct machine_facts){
        .architecture = arena_strdup(machine->arena, system.machine),
        .kernel = arena_strdup(machine->arena, system.release),
        .cpu_model = identity_of(machine)->name,
        .cpu_id = identity_of(machine)->id,
        .cpus = topology_online(machine)->count,
    };
}

struct result describe_results(const struct options *options, const struct setup *setup, bool with_machine)
{
    struct arena *arena = setup->machine->arena;
    const struct plan *plan = setup->plan;
    struct result result = {
        .started = time(NULL),
        .labels = options->labels,
        .coverage = coverage_of(arena, options, plan->target),
        .within = options->within,
        .options = options_choosing_figures(arena, options),
        .notes = &setup->notes->lines,
        .time = NAN,
        .runs = 1,
    };
    for (char *const *word = setup->command.argv; word && *word; word++)
        vec_push(arena, &result.command, *word);
    vec_each (event, plan->events)
        if (event->origin == ORIGIN_TYPED)
            vec_push(arena, &result.named, event->name);
    result.title = title_of(arena, options, plan->target, &result.command);
    if (with_machine)
        describe_machine(setup->machine, &result);
    return result;
}

void describe_surprises(const event_vec *events, const struct event *profiled, struct notes *notes)
{
    vec_each (event, events) {
        if (event->modifiers.precise && event != profiled)
            notes_add(
                notes,
                "%s was counted without its precision, which changes no count; it matters to --profile.",
                event->name);
        if (event->modifiers.context == CONTEXT_USER &&
            (text_equal(event->id, "context-switches") || text_equal(event->id, "cpu-migrations")))
            notes_add(notes,
                      "Switches and migrations happen in the kernel, so user space always has 0 of them.");
    }
}

static const char *shell_word(struct arena *arena, const char *word)
{
    const char *plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=.,:/@%";
    if (*word && !word[strspn(word, plain)])
        return word;
    char *quoted = arena_alloc(arena, strlen(word) + 1, sizeof "'\\''"), *end = stpcpy(quoted, "'");
    for (; *word; word++)
        end = stpcpy(end, *word == '\'' ? "'\\''" : (char[]){*word, '\0'});
    stpcpy(end, "'");
    return quoted;
}

static bool lacks_pmu(const struct plan *plan)
{
    vec_each (event, plan->events)
        if (event->encodings.items[0].kind == PMU_CORE && !event->encodings.items[0].pmu)
            return true;
    return false;
}

static bool would_simulate_as_typed(const struct options *options, const struct plan *plan,
                                    const demand_vec *demands)
{
    struct options simulated = *options;
    struct error unused;
    simulated.simulate = true;
    if (!options_check(&simulated, &unused) || engine_unmet(engine_to_lead(true, demands), demands))
        return false;
    // A simulator has a default set of its own.
    if (!options->events.count && !options->detail)
        return true;
    if (!engine_to_simulate(plan, demands, &unused))
        return false;
    vec_each (counter, &plan->counters)
        if (counter->encoding.kind == PMU_CORE && engine_to_simulate_counter(plan, counter))
            return true;
    return false;
}

// The same command line where that would work; else the plainest that does.
const char *describe_simulation(const struct options *options, const struct setup *setup,
                                const demand_vec *demands)
{
    enum { LONGEST = 400 };
    struct arena *arena = setup->machine->arena;
    if (!setup->command.argv || setup->plan->target->kind != TARGET_COMMAND || !lacks_pmu(setup->plan))
        return NULL;
    const bool keeps_options =
        options->compare || options->suite || would_simulate_as_typed(options, setup->plan, demands);
    // The launcher's own words are not known, and without them the line would not run.
    if (keeps_options && launcher_rank(arena).is_known)
        return "add --simulate to the xstat that the launcher starts";
    string_vec words = {0};
    vec_push(arena, &words, keeps_options ? "xstat --simulate" : "xstat --simulate --");
    for (char *const *word = keeps_options ? options->argv + 1 : options->words;
         *word && words.count < LONGEST; word++)
        vec_push(arena, &words, shell_word(arena, *word));
    const char *hint = text_join(arena, &words, " ", SIZE_MAX);
    return strlen(hint) < LONGEST ? hint : "add --simulate";
}

const char *describe_unfinished_job(struct arena *arena, const struct outcome *outcome)
{
    if (outcome->interrupted_by)
        return FAILURE_INTERRUPTED;
    if (!outcome_is_clean(outcome))
        return arena_printf(arena, "the command %s", describe_failure(arena, outcome));
    return outcome->left_survivors ? "descendants of the command outlived it" : NULL;
}

const char *describe_nothing_counted(struct arena *arena, const struct result *result)
{
    if (result->within)
        return arena_printf(arena, "nothing could be counted within %s", result->within);
    return "none of the events named with -e could be counted";
}

const char *describe_failure(struct arena *arena, const struct outcome *outcome)
{
    if (outcome->timed_out)
        return "was ended by --timeout";
    if (!outcome->killed_by && outcome->expected_status)
        return arena_printf(arena, "exited with status %d, not %d", outcome->exit_status,
                            outcome->expected_status);
    if (!outcome->killed_by)
        return arena_printf(arena, "exited with status %d", outcome->exit_status);
    const char *abbreviation = sigabbrev_np(outcome->killed_by);
    return arena_printf(arena, "was killed by %s%s (%s)", abbreviation ? "SIG" : "a signal",
                        abbreviation ? abbreviation : "", strsignal(outcome->killed_by));
}
