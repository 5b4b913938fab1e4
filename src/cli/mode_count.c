// Counting: once, repeatedly or by intervals, with or without a profile.
#include "cli/describe.h"
#include "cli/jobs.h"
#include "cli/modes.h"
#include "cli/run_progress.h"
#include "cli/watch.h"
#include "cli/yield.h"
#include "run/loop.h"
#include "tally/bottleneck.h"

struct counting {
    struct invocation *invocation;
    struct benchmark benchmark;
    struct live *live;   // or NULL
    size_t runs;         // that were asked for; 0 for no end, where each has a report of its own
    const char *failure; // of the last run
    struct run_progress progress;
    bool has_shown_notes, has_yielded_nothing;
};

static bool report_interval(void *context, const struct result *result, const struct tally *tally,
                            struct error *error)
{
    struct counting *counting = context;
    struct output *output = &counting->invocation->output;
    struct error emptiness;
    if (yield_check(&output->report, result, tally, &emptiness))
        return output_result(output, result, error);
    // A command's own status comes first, so with one the bad news waits for its end.
    if (counting->benchmark.request->setup.command.argv)
        return output->report.metric_only || output_result(output, result, error);
    *error = emptiness;
    counting->has_yielded_nothing = true;
    return false;
}

static bool watch_interval(void *context, const struct result *result, const struct tally *tally,
                           struct error *error)
{
    struct counting *counting = context;
    const bool has_command = counting->benchmark.request->setup.command.argv;
    if (!has_command && !yield_check(&counting->invocation->output.report, result, tally, error)) {
        counting->has_yielded_nothing = true;
        watch_suggest_target(result, error);
        return false;
    }
    if (watch_has_log(counting->invocation) && !report_interval(context, result, tally, error)) {
        live_leave(counting->live, "the log cannot be written, so the screen has closed; ");
        return false;
    }
    live_add(counting->live, result, tally);
    return true;
}

static bool attend(void *context)
{
    const struct counting *counting = context;
    return live_attend(counting->live);
}

static void announce(void *context, bool enabled)
{
    const struct counting *counting = context;
    if (output_allows_remarks(&counting->invocation->output, false))
        fputs(enabled ? "Events enabled\n" : "Events disabled\n", stderr);
}

static bool report_result(struct counting *counting, struct result *result, struct error *error)
{
    struct invocation *invocation = counting->invocation;
    const struct options *options = invocation->options;
    result->is_summary = options->summary;
    result->failure = counting->failure;
    bottleneck_note(result, counting->benchmark.request->setup.notes);
    if (!options->interval_ms || options->summary) {
        if (!output_result(&invocation->output, result, error)) {
            invocation->status = 0;
            return false;
        }
        counting->has_shown_notes = invocation->output.report.layout->has_notes && !options->quiet;
    }
    if (counting->live && (!options->summary || watch_has_log(invocation))) {
        watch_write_totals(invocation, result);
        counting->has_shown_notes = true;
    }
    if (!cgroup_watch_has_met_any(counting->benchmark.cgroups))
        return fail(error, "no cgroup matched '%.200s'", options->each_cgroup);
    if (!result_counted_anything(result))
        return fail(error, "%s", describe_nothing_counted(options->arena, result));
    return yield_check(&invocation->output.report, result, &counting->benchmark.series.mean, error);
}

static bool report_runs(struct counting *counting, struct error *error)
{
    struct arena scratch = {0};
    struct result result = benchmark_result(&counting->benchmark, &scratch);
    const bool reported = report_result(counting, &result, error);
    arena_free(&scratch);
    return reported;
}

static enum loop_step after_round(void *context, size_t rounds, int64_t round_ns, struct error *error)
{
    struct counting *counting = context;
    run_progress_advance(&counting->progress, rounds, round_ns);
    if (counting->runs)
        return rounds == counting->runs ? LOOP_ENOUGH : LOOP_GO_ON;
    if (!report_runs(counting, error))
        return LOOP_FAILED;
    benchmark_forget_runs(&counting->benchmark);
    return LOOP_GO_ON;
}

// "run 2 of 5"; NULL for the only run.
static const char *name_run(const struct counting *counting, const struct loop *loop,
                            const struct loop_end *end)
{
    struct arena *arena = counting->benchmark.request->arena;
    if (end->is_warmup)
        return arena_printf(arena, "warm-up run %zu of %zu", end->round, loop->warmups);
    if (!counting->runs)
        return arena_printf(arena, "run %zu", end->round);
    return counting->runs > 1 ? arena_printf(arena, "run %zu of %zu", end->round, counting->runs) : NULL;
}

static void review_last_run(const struct counting *counting, const struct outcome *outcome, const char *which)
{
    struct invocation *invocation = counting->invocation;
    const struct request *request = counting->benchmark.request;
    struct notes *notes = request->setup.notes;
    invocation->status = outcome_status(outcome);
    // A command that outlives Ctrl-C has handled it, and its own status stands.
    const bool was_handled = request->setup.command.argv && outcome->has_run && !which &&
                             outcome->interrupted_from_terminal && !outcome->killed_by;
    invocation->fatal_signal = was_handled ? 0 : outcome->interrupted_by;
    if (which && outcome->interrupted_by)
        notes_add(notes, "Interrupted during %s.", which);
    else if (which && invocation->status)
        notes_add(notes, "Stopped at %s: the command %s.", which, describe_failure(request->arena, outcome));
    else if (outcome->killed_by || outcome->timed_out || (outcome->expected_status && invocation->status))
        notes_add(notes, "The command %s.", describe_failure(request->arena, outcome));
}

static struct listener listener_of(struct counting *counting)
{
    if (!counting->live)
        return (struct listener){.interval = report_interval, .switched = announce, .context = counting};
    return (struct listener){
        .interval = watch_interval, .context = counting, .attend = attend, .fd = live_fd(counting->live)};
}

static bool count(struct counting *counting)
{
    const struct options *options = counting->invocation->options;
    struct error *error = &counting->invocation->error;
    if (counting->live && !live_begin(counting->live, counting->benchmark.request, error))
        return false;
    const struct loop loop = {.benchmarks = &counting->benchmark,
                              .count = 1,
                              .warmups = options->warmup == UNSET ? 0 : (size_t)options->warmup,
                              .keeps_unclean_run = true,
                              .listener = listener_of(counting),
                              .after_round = after_round};
    if (!cgroup_watch_has_met_any(counting->benchmark.cgroups) && !counting->live &&
        output_allows_remarks(&counting->invocation->output, false))
        fputs("No cgroup matches yet; those that are made will be counted.\n", stderr);
    struct loop_end end;
    const bool ran = loop_run(&loop, &end, error);
    run_progress_end(&counting->progress);
    live_close(counting->live);
    if (ran) {
        review_last_run(counting, &end.outcome, name_run(counting, &loop, &end));
        if (options->word_count)
            counting->failure = describe_unfinished_job(options->arena, &end.outcome);
        return !counting->benchmark.series.runs || report_runs(counting, error);
    }
    counting->invocation->fatal_signal = end.outcome.interrupted_by;
    if (!end.run_failed)
        return false;
    if (end.round > 1)
        error_add_prefix(error, "%s", name_run(counting, &loop, &end));
    // The runs that did finish are still worth having.
    struct error later = {0};
    counting->failure = "a run could not be finished";
    if (counting->benchmark.series.runs && !options->interval_ms)
        report_runs(counting, &later);
    return false;
}

static bool count_subject(struct invocation *invocation, struct live *live)
{
    const struct options *options = invocation->options;
    const struct subject subject = mode_subject(invocation);
    if (!jobs_set_up(&subject.job, subject.command, &invocation->fatal_signal, &invocation->error) ||
        invocation->fatal_signal)
        return false;
    const struct request *request = request_make(options, &subject, &invocation->error);
    if (!request)
        return false;
    struct counting counting = {.invocation = invocation,
                                .live = live,
                                .progress = run_progress_for(options),
                                .runs = options->repeat == UNSET ? 1 : (size_t)options->repeat};
    const bool counted = benchmark_open(&counting.benchmark, request, &invocation->error) && count(&counting);
    if (!counting.has_shown_notes &&
        (counted || counting.has_yielded_nothing || counting.benchmark.series.runs))
        mode_write_remarks(invocation, request->header.notes);
    benchmark_close(&counting.benchmark);
    request_free(request);
    return counted;
}

bool mode_count(struct invocation *invocation)
{
    if (!invocation->options->live)
        return count_subject(invocation, NULL);
    struct live *live = watch_open(invocation);
    const bool counted = live && count_subject(invocation, live);
    live_close(live);
    return counted;
}
