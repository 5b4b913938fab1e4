#include "cli/describe.h"

#include <math.h>
#include <string.h>

#include "base/text.h"

static const char *title_of(const struct job *job)
{
    const struct options *options = job->options;
    if (target_is_attached(&job->target) && job->target.kind != TARGET_EVERY_THREAD)
        return arena_printf(options->arena, "%s id '%s'", options->pids ? "process" : "thread",
                            options->pids ? options->pids : options->tids);
    if (job->target.kind != TARGET_COMMAND)
        return options->cpus ? arena_printf(options->arena, "'CPU(s) %s'", options->cpus) : "'system wide'";
    return arena_printf(options->arena, "'%s'",
                        text_join(options->arena, &job->blank.command, " ", SIZE_MAX));
}

// Results that differ in this measure different things.
static const char *coverage_of(const struct job *job)
{
    const struct options *options = job->options;
    struct arena *arena = options->arena;
    const char *coverage = job->target.kind == TARGET_COMMAND ? "the command"
                           : job->target.kind == TARGET_CPUS
                               ? arena_printf(arena, "CPUs %s", cpuset_format(arena, &job->target.cpus))
                               : "running tasks";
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

void describe_job(struct job *job, char *const *argv)
{
    const struct options *options = job->options;
    struct result *blank = &job->blank;
    for (; argv && *argv; argv++)
        vec_push(options->arena, &blank->command, *argv);
    vec_each (event, &job->selection.events) {
        if (event->origin == ORIGIN_TYPED)
            vec_push(options->arena, &blank->named, event->name);
        if (event->modifiers.precise && event != job->sampling.event)
            notes_add(
                &job->notes,
                "%s was counted without its precision, which changes no count; it matters to --profile.",
                event->name);
        if (event->modifiers.context == CONTEXT_USER &&
            (text_equal(event->id, "context-switches") || text_equal(event->id, "cpu-migrations")))
            notes_add(&job->notes,
                      "Switches and migrations happen in the kernel, so user space always has 0 of them.");
    }
    blank->title = title_of(job);
    blank->coverage = coverage_of(job);
    blank->within = options->within;
    blank->options = options->measuring;
    blank->notes = &job->notes.lines;
    blank->time = NAN;
    blank->runs = 1;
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

static bool lacks_pmu(const struct job *job)
{
    vec_each (event, &job->selection.events)
        if (event->encodings.items[0].kind == PMU_CORE && !event->encodings.items[0].pmu)
            return true;
    return false;
}

// The same command line where that would work; else the plainest that does.
const char *describe_simulation(const struct job *job)
{
    enum { LONGEST = 400 };
    const struct options *options = job->options;
    if (!options->word_count || job->target.kind != TARGET_COMMAND || !lacks_pmu(job))
        return NULL;
    bool is_covered = !options->events.count;
    vec_each (event, &job->selection.events)
        is_covered |= simulation_covers(event->id) && !(event->modifiers.context & ~(unsigned)CONTEXT_USER);
    const bool is_same = is_covered && !options->interval_ms && !options->delay_ms && !options->control &&
                         !options->profile && !options->no_inherit;
    string_vec words = {0};
    vec_push(options->arena, &words,
             is_same || options->compare ? "xstat --simulate" : "xstat --simulate --");
    for (char *const *word = is_same || options->compare ? options->argv + 1 : options->words;
         *word && words.count < LONGEST; word++)
        vec_push(options->arena, &words, shell_word(options->arena, *word));
    const char *hint = text_join(options->arena, &words, " ", SIZE_MAX);
    return strlen(hint) < LONGEST ? hint : "add --simulate";
}

const char *describe_failure(struct arena *arena, const struct outcome *outcome)
{
    if (outcome->timed_out)
        return "was ended by --timeout";
    if (!outcome->killed_by)
        return arena_printf(arena, "exited with status %d", outcome->exit_status);
    const char *abbreviation = sigabbrev_np(outcome->killed_by);
    return arena_printf(arena, "was killed by %s%s (%s)", abbreviation ? "SIG" : "a signal",
                        abbreviation ? abbreviation : "", strsignal(outcome->killed_by));
}
