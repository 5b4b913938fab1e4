// --compare, --save, --baseline, --diff and limits.
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>
#include <wordexp.h>

#include "base/text.h"
#include "base/utf8.h"
#include "cli/limit_names.h"
#include "cli/modes.h"
#include "cli/saving.h"
#include "cli/shell.h"
#include "cli/trial.h"
#include "cli/yield.h"
#include "engine/table.h"
#include "report/text.h"
#include "result/stored.h"

static char *const *split_command(const struct options *options, const char *text, struct error *error)
{
    struct arena *arena = options->arena;
    VEC(char *) argv = {0};
    wordexp_t words = {0};
    if (options->shell)
        return shell_command(options, text);
    if (wordexp(text_trim(arena, text, strlen(text)), &words, WRDE_NOCMD) == 0) {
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

// A command that --compare was given twice, or that JSON would hold as the same text, is told apart by its
// place.
static const char *name_of_command(const struct options *options, size_t index)
{
    const char *stored = utf8_repair(options->arena, options->words[index]);
    for (size_t i = 0; i < index; i++)
        if (text_equal(utf8_repair(options->arena, options->words[i]), stored))
            return arena_printf(options->arena, "%s #%zu", options->words[index], index + 1);
    return options->words[index];
}

static bool discards_output(const struct options *options)
{
    return options->compare && !options->show_output;
}

// stderr is kept, to show the last words of a command that fails.
static bool set_output_aside(struct command *command, struct error *error)
{
    command->stdout_fd = open("/dev/null", O_WRONLY | O_CLOEXEC);
    command->stderr_fd = memfd_create("stderr", MFD_CLOEXEC);
    if (command->stdout_fd < 0 || command->stderr_fd < 0)
        return fail(error, "cannot set the commands' output aside: %m");
    return true;
}

// Only its stderr tells that a shell could not run a stage of a pipeline.
static bool listen_to_shell(struct command *command, struct error *error)
{
    command->shows_stderr = true;
    command->stderr_fd = memfd_create("stderr", MFD_CLOEXEC);
    if (command->stderr_fd < 0)
        return fail(error, "cannot keep the shell's stderr: %m");
    return true;
}

// `trial->count` says how many must be closed, even on failure.
static bool open_benchmarks(struct invocation *invocation, struct trial *trial)
{
    const struct options *options = trial->options;
    struct error *error = &invocation->error;
    struct subject subject = mode_subject(invocation);
    subject.repeats = subject.describes_machine = true;
    const size_t count = options->compare ? options->word_count : 1;
    trial->benchmarks = arena_array(options->arena, struct benchmark, count);
    for (size_t i = 0; i < count; i++) {
        if (discards_output(options) && !set_output_aside(&subject.command, error))
            return false;
        if (!options->compare && shell_runs_script(subject.command.argv) &&
            !listen_to_shell(&subject.command, error))
            return false;
        if (options->compare) {
            subject.index = i;
            subject.name = name_of_command(options, i);
            subject.command.argv = split_command(options, options->words[i], error);
        }
        const struct request *request = subject.command.argv ? request_make(options, &subject, error) : NULL;
        if (!request || !benchmark_open(&trial->benchmarks[trial->count++], request, error))
            return false;
        if (!limit_names_check_plan(options->arena, &options->limits, request->setup.plan, error))
            return false;
    }
    return true;
}

static void close_benchmarks(const struct trial *trial)
{
    for (size_t i = 0; i < trial->count; i++) {
        benchmark_close(&trial->benchmarks[i]);
        request_free(trial->benchmarks[i].request);
    }
}

static bool load_side(struct invocation *invocation, const char *path, struct side *side)
{
    struct arena *arena = invocation->options->arena;
    struct result *result = arena_new(arena, struct result);
    *side = (struct side){result, path};
    return stored_load(arena, path, result, &invocation->error);
}

static bool write_comparison(struct output *output, const struct comparison *comparison, struct error *error)
{
    const struct layout *layout = output->report.layout;
    const struct result *last = vec_last(&comparison->sides)->result;
    output->started = last->is_stored ? 0 : last->started;
    if (!output_begin(output, error))
        return false;
    if (layout->write_comparison)
        layout->write_comparison(&output->report, comparison);
    else
        report_write(&output->report, last);
    return output_flush(output, error);
}

static bool report_verdict(struct invocation *invocation, const struct comparison *comparison)
{
    struct output *output = &invocation->output;
    const struct layout *layout = output->report.layout;
    if (!output->is_quiet && !write_comparison(output, comparison, &invocation->error))
        return false;
    invocation->status = verdict_exit_status(comparison->verdict);
    // A log should say why a job failed, even when the report went to a file or a program.
    const bool is_said = layout == &layout_text && !output->is_quiet && !output->path;
    bool is_loud = comparison->verdict != VERDICT_PASS;
    vec_each (finding, &comparison->findings)
        is_loud |= finding->is_suspect;
    if (!is_said && (is_loud || !layout->has_notes) && output_allows_remarks(output, is_loud)) {
        const struct report remarks = output_stderr();
        text_write_findings(&remarks, comparison);
    }
    return true;
}

static bool conclude(struct invocation *invocation, const struct trial_result *result)
{
    const struct options *options = invocation->options;
    // A first baseline with no level to meet has nothing to judge.
    if (options->compare || result->comparison.findings.count)
        return report_verdict(invocation, &result->comparison) && saving_conclude(invocation, result);
    const struct result *measured = vec_last(&result->comparison.sides)->result;
    if (!output_result(&invocation->output, measured, &invocation->error))
        return false;
    const bool saved = saving_conclude(invocation, result);
    if (options->quiet || !invocation->output.report.layout->has_notes)
        mode_write_remarks(invocation, measured->notes);
    return saved;
}

// The error goes to stderr in any case. A document that is made for others to read must hold it too.
static void report_failure(struct output *output, const struct comparison *comparison)
{
    const struct layout *layout = output->report.layout;
    struct error later = {0};
    if (comparison->sides.count && !output->is_quiet && layout->has_notes && layout != &layout_text)
        write_comparison(output, comparison, &later);
}

static limit_vec levels_of(struct arena *arena, const limit_vec *limits)
{
    limit_vec levels = {0};
    vec_each (limit, limits)
        if (!limit->is_relative)
            vec_push(arena, &levels, *limit);
    return levels;
}

// Without limits, a baseline holds the events that were named: now, or else when it was saved.
static limit_vec limits_of(const struct invocation *invocation, const struct trial *trial)
{
    const struct options *typed = invocation->options;
    if (typed->baseline && !trial->baseline)
        return levels_of(typed->arena, &typed->limits);
    if (typed->limits.count || !trial->baseline)
        return typed->limits;
    return limit_defaults(typed->arena, typed->events.count ? &trial->benchmarks->request->header
                                                            : trial->baseline->result);
}

// A baseline of nothing must not replace a good one. Events of -e have a message of their own, in save.
static bool check_worth_saving(struct invocation *invocation, const struct trial *trial,
                               const struct trial_result *result)
{
    const struct result *measured = vec_last(&result->comparison.sides)->result;
    if (options_want_verdict(trial->options) || !result_counted_anything(measured))
        return true;
    const struct report stored = {.layout = &layout_json};
    if (yield_check(&stored, measured, &trial->benchmarks->series.mean, &invocation->error))
        return true;
    mode_write_remarks(invocation, measured->notes);
    return within_context(&invocation->error, "nothing was saved");
}

static bool measure_and_judge(struct invocation *invocation, struct trial *trial)
{
    const struct options *options = trial->options;
    if (!open_benchmarks(invocation, trial))
        return false;
    trial->limits = limits_of(invocation, trial);
    trial->shows_progress =
        discards_output(options) && !options->quiet && !options->verbose && isatty(STDERR_FILENO);
    struct trial_result result;
    const bool ran = trial_run(trial, options->arena, &result, &invocation->error);
    invocation->fatal_signal = result.interrupted_by;
    if (!ran) {
        report_failure(&invocation->output, &result.comparison);
        return false;
    }
    if (result.comparison.sides.count && !check_worth_saving(invocation, trial, &result))
        return false;
    if (result.comparison.sides.count && !conclude(invocation, &result))
        return false;
    if (result.interrupted_by && options->save)
        return fail(&invocation->error, "interrupted, so nothing was saved");
    return true;
}

// Unless the command line chooses its own events, the baseline's figures are measured again.
static bool options_for_baseline(const struct options *typed, const struct side *baseline,
                                 struct options *options, struct error *error)
{
    if (typed->events.count)
        return true;
    if (!options_with_stored(typed, &baseline->result->options, options, error) ||
        !options_check(options, error))
        return within_context(error, "%s", baseline->name);
    // Sampling slows the command a little, so it is on both sides or on neither.
    const struct function_table *functions = baseline->result->functions;
    if (functions && !functions->is_exact && !options->profile && !options->simulate)
        options->profile = 1;
    return true;
}

bool mode_judge(struct invocation *invocation)
{
    const struct options *typed = invocation->options;
    if (typed->save && !output_check_save(typed->save, &invocation->error))
        return false;
    struct options options = *typed;
    struct side baseline;
    struct trial trial = {.options = &options};
    if (typed->baseline && !saving_starts_baseline(typed)) {
        if (!load_side(invocation, typed->baseline, &baseline))
            return false;
        if (!options_for_baseline(typed, &baseline, &options, &invocation->error))
            return false;
        if (options.simulate && !options.simulator)
            options.simulator = engine_that_gave(baseline.result->machine.simulator);
        trial.baseline = &baseline;
    }
    const bool judged = measure_and_judge(invocation, &trial);
    close_benchmarks(&trial);
    return judged;
}

bool mode_diff(struct invocation *invocation)
{
    const struct options *options = invocation->options;
    struct comparison comparison = {.limits = options->limits, .alpha = STATISTICS_ALPHA};
    struct side old, new;
    if (!load_side(invocation, options->words[0], &old) || !load_side(invocation, options->words[1], &new))
        return false;
    vec_push(options->arena, &comparison.sides, old);
    vec_push(options->arena, &comparison.sides, new);
    vec_each (side, &comparison.sides)
        if (!limit_names_check_side(options->arena, &options->limits, side, &invocation->error))
            return false;
    if (!comparison.limits.count)
        comparison.limits = limit_defaults(options->arena, old.result);
    comparison_judge(options->arena, &comparison);
    comparison_find_functions(options->arena, &comparison);
    return report_verdict(invocation, &comparison);
}
