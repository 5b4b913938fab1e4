// --compare, --save, --baseline, --diff and limits.
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>
#include <wordexp.h>

#include "base/file.h"
#include "base/text.h"
#include "cli/contest.h"
#include "cli/modes.h"
#include "report/text.h"
#include "result/stored.h"

static char *const *split_command(const struct options *options, const char *text, struct error *error)
{
    struct arena *arena = options->arena;
    VEC(char *) argv = {0};
    wordexp_t words = {0};
    if (options->shell) {
        vec_push(arena, &argv, arena_strdup(arena, "/bin/sh"));
        vec_push(arena, &argv, arena_strdup(arena, "-c"));
        vec_push(arena, &argv, arena_strdup(arena, text));
    } else if (wordexp(text_trim(arena, text, strlen(text)), &words, WRDE_NOCMD) == 0) {
        for (size_t i = 0; i < words.we_wordc; i++)
            vec_push(arena, &argv, arena_strdup(arena, words.we_wordv[i]));
        wordfree(&words);
    }
    if (!argv.count) {
        error_set(error, "'%.200s' is not one simple command", text);
        error_set_remedy(error, "check its quotes; for pipes, redirections and the like, add --shell");
        return NULL;
    }
    vec_push(arena, &argv, NULL);
    return argv.items;
}

static bool add_jobs(struct invocation *invocation, struct contest *contest)
{
    const struct options *options = invocation->options;
    struct error *error = &invocation->error;
    const bool discards = options->compare && !options->show_output;
    const int nowhere = discards ? open("/dev/null", O_WRONLY | O_CLOEXEC) : NO_FD;
    contest->captured_stderr = discards ? memfd_create("stderr", MFD_CLOEXEC) : NO_FD;
    if (discards && (nowhere < 0 || contest->captured_stderr < 0))
        return fail(error, "cannot set the commands' output aside: %m");
    contest->shows_progress = discards && !options->quiet && !options->verbose && isatty(STDERR_FILENO);
    for (size_t i = 0; i < (options->compare ? options->word_count : 1); i++) {
        char *const *argv =
            options->compare ? split_command(options, options->words[i], error) : options->words;
        struct job *job = argv ? job_plan(options, invocation->machine, argv, error) : NULL;
        if (!job)
            return false;
        job->session.command = (struct command){argv, nowhere, contest->captured_stderr, false};
        vec_push(options->arena, &contest->jobs, job);
        if (!job_prepare(job, &invocation->output, true, error))
            return false;
    }
    return true;
}

static bool add_stored_side(struct invocation *invocation, const char *path, struct comparison *comparison)
{
    struct arena *arena = invocation->options->arena;
    struct result *result = arena_new(arena, struct result);
    if (!stored_load(arena, path, result, &invocation->error))
        return false;
    if (!comparison->sides.count && !comparison->limits.count)
        comparison->limits = limit_defaults(arena, result);
    vec_push(arena, &comparison->sides, {result, path});
    return true;
}

// Unless the command line chooses its own figures, the baseline's are measured again.
static bool adopt_baseline(struct invocation *invocation, struct comparison *question)
{
    struct options *options = invocation->options;
    const bool chooses_events = options->events.count > 0;
    if (!add_stored_side(invocation, options->baseline, question))
        return false;
    if (chooses_events && !options->limits.count)
        question->limits = (limit_vec){0};
    const string_vec *stored = &question->sides.items[0].result->options;
    string_vec missing = {0};
    vec_each (option, stored) {
        bool is_given = false;
        vec_each (given, &options->measuring)
            is_given |= text_equal(*given, *option) ||
                        (text_starts_with(*given, "--within") && text_starts_with(*option, "--within"));
        if (!is_given)
            vec_push(options->arena, &missing, *option);
    }
    return chooses_events ||
           (options_replay(&missing, options, &invocation->error) &&
            options_check(options, &invocation->error)) ||
           within_context(&invocation->error, "%s", options->baseline);
}

static bool report_verdict(struct invocation *invocation, const struct comparison *comparison)
{
    struct output *output = &invocation->output;
    const struct layout *layout = output->report.layout;
    invocation->status = verdict_exit_status(comparison->verdict);
    if (!output->is_quiet) {
        if (!output_begin(output, &invocation->error))
            return false;
        if (layout->write_comparison)
            layout->write_comparison(&output->report, comparison);
        else
            report_write(&output->report, vec_last(&comparison->sides)->result);
        if (!output_flush(output, &invocation->error))
            return false;
    }
    // A log should say why a job failed, even when the report went to a file or a program.
    const bool is_said = layout == &layout_text && !output->is_quiet && !output->path;
    const bool has_failed = comparison->verdict != VERDICT_PASS;
    if (!is_said && (has_failed || !layout->has_notes) && output_allows_remarks(output, has_failed)) {
        const struct report remarks = output_stderr();
        text_write_findings(&remarks, comparison);
    }
    return true;
}

static bool conclude(struct invocation *invocation, const struct contest *contest)
{
    const struct options *options = invocation->options;
    const struct comparison *answer = &contest->answer;
    const struct result *measured = vec_last(&answer->sides)->result;
    if (options_want_verdict(options) ? !report_verdict(invocation, answer)
                                      : !output_result(&invocation->output, measured, &invocation->error)) {
        invocation->status = 0;
        return false;
    }
    if (!options_want_verdict(options) && (options->quiet || !invocation->output.report.layout->has_notes))
        invocation->pending_notes = measured->notes;
    if (!result_counted_anything(measured))
        return fail(&invocation->error, "none of the events named with -e could be counted%s",
                    options->save ? ", so nothing was saved" : "");
    // Replacing a baseline that was not met would let a second try pass.
    const bool keeps_baseline = answer->verdict != VERDICT_PASS && options->save && options->baseline &&
                                file_is_same(options->save, options->baseline);
    if (!options->save || contest->interrupted_by || answer->verdict == VERDICT_CANNOT_JUDGE ||
        keeps_baseline || output_save(options->save, measured, &invocation->error))
        return true;
    invocation->status = 0;
    return false;
}

bool mode_judge(struct invocation *invocation)
{
    const struct options *options = invocation->options;
    struct contest contest = {.options = options, .question.limits = options->limits};
    bool valid = (!options->save || output_check_save(options->save, &invocation->error)) &&
                 (!options->baseline || adopt_baseline(invocation, &contest.question)) &&
                 add_jobs(invocation, &contest);
    if (valid && options->baseline && !contest.question.limits.count)
        contest.question.limits = limit_defaults(options->arena, &contest.jobs.items[0]->blank);
    valid = valid && contest_run(&contest, &invocation->error) &&
            (!contest.answer.sides.count || conclude(invocation, &contest));
    invocation->fatal_signal = contest.interrupted_by;
    if (valid && contest.interrupted_by && options->save)
        valid = fail(&invocation->error, "interrupted, so nothing was saved");
    vec_each (job, &contest.jobs)
        session_close(&(*job)->session);
    return valid;
}

bool mode_diff(struct invocation *invocation)
{
    const struct options *options = invocation->options;
    struct comparison comparison = {.limits = options->limits, .alpha = STATISTICS_ALPHA};
    if (!add_stored_side(invocation, options->words[0], &comparison) ||
        !add_stored_side(invocation, options->words[1], &comparison))
        return false;
    comparison_judge(options->arena, &comparison);
    if (report_verdict(invocation, &comparison))
        return true;
    invocation->status = 0;
    return false;
}
