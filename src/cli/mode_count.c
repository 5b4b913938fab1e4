// Counting: once, repeatedly or by intervals, with or without a profile.
#include <math.h>

#include "cli/describe.h"
#include "cli/modes.h"
#include "engine/sample/attribution.h"
#include "tally/bottleneck.h"

struct counting {
    struct invocation *invocation;
    struct job *job;
    bool is_warming_up;
    bool has_ended; // by a failure of the command, or a signal
};

static bool report_interval(void *context, const struct counter_readings *readings, double seconds,
                            struct error *error)
{
    const struct counting *counting = context;
    if (counting->is_warming_up)
        return true;
    struct arena scratch = {0};
    const struct tally tally =
        tally_make(&scratch, counting->job->session.plan, &counting->job->units, readings, false);
    const struct result result = rows_interval_result(&scratch, &tally, &counting->job->blank, seconds);
    const bool written = output_result(&counting->invocation->output, &result, error);
    arena_free(&scratch);
    return written;
}

static void announce(void *context, bool enabled)
{
    const struct counting *counting = context;
    if (output_allows_remarks(&counting->invocation->output, false))
        fputs(enabled ? "Events enabled\n" : "Events disabled\n", stderr);
}

// `which` names a run among several; NULL if it is the only one.
static void review_outcome(struct counting *counting, const struct outcome *outcome, const char *which)
{
    struct invocation *invocation = counting->invocation;
    struct job *job = counting->job;
    const bool has_command = job->session.command.argv != NULL;
    invocation->status = outcome->timed_out && has_command ? EXIT_TIMED_OUT : outcome->exit_status;
    // A command that outlives Ctrl-C has handled it, and its own status stands.
    const bool was_handled = has_command && outcome->has_run && !which &&
                             outcome->interrupted_from_terminal && !outcome->killed_by;
    invocation->fatal_signal = was_handled ? 0 : outcome->interrupted_by;
    counting->has_ended = invocation->status || outcome->interrupted_by;
    if (which && outcome->interrupted_by)
        notes_add(&job->notes, "Interrupted during %s.", which);
    else if (which && invocation->status)
        notes_add(&job->notes, "Stopped at %s: the command %s.", which,
                  describe_failure(job->options->arena, outcome));
    else if (outcome->killed_by || (outcome->timed_out && has_command))
        notes_add(&job->notes, "The command %s.", describe_failure(job->options->arena, outcome));
}

// A run that was cut short is kept only if there is nothing else to show.
static bool run_once(struct counting *counting, int64_t number, int64_t total)
{
    struct job *job = counting->job;
    struct arena scratch = {0};
    struct outcome outcome;
    struct tally tally;
    const bool is_alone = total == 1 && !counting->is_warming_up;
    const char *which =
        is_alone ? NULL
                 : arena_printf(&scratch, total ? "%srun %jd of %jd" : "%srun %jd",
                                counting->is_warming_up ? "warm-up " : "", (intmax_t)number, (intmax_t)total);
    const bool ran = job_run(job, &scratch, &outcome, &tally, &counting->invocation->error) ||
                     (which && number > 1 && within_context(&counting->invocation->error, "%s", which));
    if (ran) {
        review_outcome(counting, &outcome, which);
        if (counting->has_ended ? outcome.has_run && !job->series.runs : !counting->is_warming_up)
            series_add(&job->series, &tally,
                       outcome.samples ? attribution_make(job->machine, outcome.samples,
                                                          (size_t)job->options->profile, &job->notes)
                                       : NULL);
    }
    arena_free(&scratch);
    return ran;
}

static bool report_runs(struct counting *counting, struct arena *arena)
{
    struct invocation *invocation = counting->invocation;
    const struct options *options = invocation->options;
    struct job *job = counting->job;
    if (!job->series.runs)
        return true;
    struct result result = job_result(job, arena);
    result.is_summary = options->summary;
    bottleneck_note(&result, &job->notes);
    const bool is_shown = !options->interval_ms || options->summary;
    if (is_shown && !output_result(&invocation->output, &result, &invocation->error)) {
        invocation->status = 0;
        return false;
    }
    if (is_shown && invocation->output.report.layout->has_notes && !options->quiet)
        invocation->pending_notes = NULL;
    return result_counted_anything(&result) ||
           fail(&invocation->error, "none of the events named with -e could be counted");
}

static bool count_endlessly(struct counting *counting)
{
    bool valid = true;
    for (int64_t number = 1; valid && !counting->has_ended; number++) {
        struct arena scratch = {0};
        counting->job->series = (struct series){.arena = &scratch};
        valid = run_once(counting, number, 0) && report_runs(counting, &scratch);
        arena_free(&scratch);
    }
    return valid;
}

static bool count(struct counting *counting)
{
    const struct options *options = counting->invocation->options;
    const int64_t runs = options->repeat == UNSET ? 1 : options->repeat;
    bool valid = true;
    counting->is_warming_up = true;
    for (int64_t i = 0; valid && i < options->warmup && !counting->has_ended; i++)
        valid = run_once(counting, i + 1, options->warmup);
    counting->is_warming_up = false;
    if (valid && !runs && !counting->has_ended)
        return count_endlessly(counting);
    for (int64_t i = 0; valid && i < runs && !counting->has_ended; i++)
        valid = run_once(counting, i + 1, runs);
    if (!valid && (!counting->job->series.runs || options->interval_ms))
        return false;
    // The runs that did finish are still worth having.
    const struct error first = counting->invocation->error;
    const bool reported = report_runs(counting, options->arena);
    if (!valid)
        counting->invocation->error = first;
    return valid && reported;
}

bool mode_count(struct invocation *invocation)
{
    const struct options *options = invocation->options;
    struct job *job = job_plan(options, invocation->machine, options->word_count ? options->words : NULL,
                               &invocation->error);
    if (!job)
        return false;
    struct counting counting = {.invocation = invocation, .job = job};
    job->session.listener = (struct listener){report_interval, announce, &counting};
    const bool repeats = (options->repeat != UNSET && options->repeat != 1) || options->warmup > 0;
    invocation->pending_notes = &job->notes.lines;
    const bool counted =
        job_prepare(job, &invocation->output, repeats, &invocation->error) && count(&counting);
    if (!counted && !job->series.runs)
        invocation->pending_notes = NULL;
    session_close(&job->session);
    return counted;
}
