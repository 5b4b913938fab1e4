// --report: stored results, shown again as their runs would have shown them. A file may hold many (-I, -r 0,
// --append) and may be a pipe, so each is written as soon as it has been read.
#include <math.h>

#include "base/notes.h"
#include "base/text.h"
#include "cli/stored_input.h"
#include "cli/verdicts.h"
#include "result/stored.h"
#include "tally/rows.h"

struct replay {
    struct json_stream stream;
    struct output *output;
    struct error *error;
    bool metric_only; // as the command line has it
    bool hide_zeros;
    bool has_shown_suite;
    struct notes *unshown; // notes that the layout had no place for
    size_t count;          // of the results shown
    const char *failure;   // of a merged result among them, or NULL
    struct result last;
    struct arena last_arena;
};

static bool read_result(struct replay *replay, struct arena *arena, const json_t *document,
                        struct result *result)
{
    const bool valid =
        stored_from_json(arena, document, replay->count ? &replay->last : NULL, result, replay->error);
    if (valid)
        return true;
    if (replay->count)
        return within_context(replay->error, "%s:%zu", replay->stream.name, replay->stream.document_line);
    return within_context(replay->error, "%s", replay->stream.name);
}

// Totals would count it twice.
static bool check_follows(struct replay *replay, const struct result *result)
{
    if (!replay->count || !(totals_gap(replay->last.time, result) < 0))
        return true;
    error_set(replay->error, "%s:%zu: the interval that ends at %.3f s is repeated or out of order",
              replay->stream.name, replay->stream.document_line, result->time);
    return remedy(replay->error, "give each piece of the log once, oldest first");
}

// A page holds what one call of xstat wrote: intervals and their summary, the runs of -r 0, or one result.
static bool check_page(struct replay *replay, const struct result *result)
{
    const struct layout *layout = replay->output->report.layout;
    const bool is_final = isnan(result->time) && (!result->is_endless || layout->is_snapshot);
    // Every piece of a rotated log says that it continues.
    const bool is_of_another_call =
        replay->count && (!result->continues || result->started != replay->last.started);
    if (!is_of_another_call && !(is_final && json_stream_has_more(&replay->stream)))
        return !layout->is_snapshot || check_follows(replay, result);
    report_discard(&replay->output->report);
    error_set(replay->error, "%s one call of xstat, and %s holds several",
              layout->is_snapshot ? "--format=prometheus shows one run of" : "a page shows",
              replay->stream.name);
    return remedy(replay->error, "pick one with jq; or put each result in a file, and show them with --diff");
}

static bool check_layout(struct replay *replay, const struct result *result)
{
    const struct layout *layout = replay->output->report.layout;
    if (layout->is_one_page || layout->is_snapshot)
        return check_page(replay, result);
    if (layout->can_stream || (isnan(result->time) && !json_stream_has_more(&replay->stream)))
        return true;
    error_set(replay->error, "--format=%s holds one whole result, and %s has intervals or several results",
              layout->name, replay->stream.name);
    return remedy(replay->error, "choose another layout, or pick one result with jq");
}

// The note may itself be stored in another file, so it names the source.
static void explain_comparison(struct arena *arena, const char *source, struct result *result)
{
    string_vec *notes = arena_copy(arena, result->notes, 1, sizeof *notes);
    vec_push(arena, notes,
             arena_printf(arena,
                          "These are only the rows of a comparison that was read from %s, without its "
                          "changes and any verdict.",
                          source));
    result->notes = notes;
}

// A run that lasts gathers notes, so its last result has them all.
static void keep_unshown_notes(struct replay *replay)
{
    if (!replay->count || (replay->output->report.layout->has_notes && isnan(replay->last.time)))
        return;
    vec_each (note, replay->last.notes)
        notes_add(replay->unshown, "%s", *note);
}

static bool show_result(struct replay *replay, const struct result *result)
{
    struct output *output = replay->output;
    if (replay->count && !result->continues) {
        keep_unshown_notes(replay);
        output_start_over(output);
    }
    output->report.is_endless = result->is_endless;
    output->report.metric_only = replay->metric_only;
    output->report.is_topdown = output->report.grid_is_implied = false;
    vec_each (option, &result->options) {
        output->report.is_topdown |= text_starts_with(*option, "--td-level");
        if (text_equal(*option, "--topdown"))
            output_suit_topdown(output);
    }
    return output_result(output, result, replay->error);
}

// Without limits, so only a benchmark that had failed has a verdict.
static bool replay_suite(struct replay *replay, struct arena *arena, const json_t *document)
{
    struct stored_suite stored;
    if (!stored_suite_from_json(arena, document, &stored, replay->error))
        return within_context(replay->error, "%s", replay->stream.name);
    if (!replay->output->report.layout->write_suite)
        return fail(replay->error, "%s no layout for a suite; use --format=csv or --format=json",
                    replay->output->report.layout->is_perf ? "-x and -j have" : "that format has");
    if (replay->count || json_stream_has_more(&replay->stream))
        return fail(replay->error, "%s has a suite among other results; pick one with jq",
                    replay->stream.name);
    struct suite_verdict suite = {.name = stored.name};
    vec_each (result, &stored.results) {
        struct suite_entry entry = {result->name, STANDING_MEASURED, .comparison.alpha = STATISTICS_ALPHA};
        result->is_stored = false; // so that its notes are shown
        vec_push(arena, &entry.comparison.sides, {result, result->name});
        comparison_judge(arena, &entry.comparison);
        vec_push(arena, &suite.entries, entry);
    }
    suite_add_failures(arena, &suite, &stored);
    suite_judge(arena, &suite);
    replay->has_shown_suite = true;
    return verdicts_write_suite(replay->output, &suite, replay->error);
}

// Hidden zeros may take a figure out of any result, so only the first is held to the name.
static bool check_order(const struct replay *replay, const struct result *result)
{
    const struct ordering *ordering = &replay->output->report.ordering;
    vec_each (name, &result->named)
        if (text_equal(*name, ordering->name))
            return true;
    return replay->count || order_check_name(ordering, &result->rows, replay->error);
}

static bool replay_result(struct replay *replay, const json_t *document)
{
    struct arena arena = {0};
    struct result result;
    if (!read_result(replay, &arena, document, &result) || !check_layout(replay, &result) ||
        !check_order(replay, &result)) {
        arena_free(&arena);
        return false;
    }
    if (result.is_comparison)
        explain_comparison(&arena, replay->stream.name, &result);
    if (result.merged && result.failure)
        replay->failure = arena_strdup(replay->unshown->arena, result.failure);
    rows_prune(&result.rows, replay->hide_zeros);
    const bool written = show_result(replay, &result);
    arena_free(&replay->last_arena);
    replay->last_arena = arena;
    replay->last = result;
    replay->count++;
    return written;
}

static bool replay_next(struct replay *replay)
{
    json_t *document = stored_input_next(&replay->stream, replay->error);
    if (!document)
        return false;
    const bool is_shown = stored_is_suite(document) ? replay_suite(replay, &replay->last_arena, document)
                                                    : replay_result(replay, document);
    json_decref(document);
    return is_shown;
}

static bool replay_all(struct replay *replay)
{
    while (json_stream_has_more(&replay->stream))
        if (!replay_next(replay))
            return false;
    if (!replay->count && !replay->has_shown_suite) {
        error_set(replay->error, "%s is empty", replay->stream.name);
        return remedy(replay->error, "make a result with --save FILE or --format=json");
    }
    keep_unshown_notes(replay);
    return !replay->failure || stored_input_fail_job(replay->failure, replay->error);
}

bool mode_report(struct invocation *invocation)
{
    const struct options *options = invocation->options;
    struct replay replay = {
        .output = &invocation->output,
        .error = &invocation->error,
        .metric_only = invocation->output.report.metric_only,
        .hide_zeros = options->hide_zeros,
        .unshown = arena_new(options->arena, struct notes),
    };
    replay.unshown->arena = options->arena;
    if (!stored_input_open(&replay.stream, options->words[0], replay.output, replay.error))
        return false;
    const bool shown = replay_all(&replay);
    mode_write_remarks(invocation, &replay.unshown->lines);
    json_stream_close(&replay.stream);
    arena_free(&replay.last_arena);
    return shown;
}
