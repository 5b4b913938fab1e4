// --compare, --save, --baseline and limits.
#include <unistd.h>

#include "cli/jobs.h"
#include "cli/modes.h"
#include "cli/save_file.h"
#include "cli/saving.h"
#include "cli/trial.h"
#include "cli/verdicts.h"
#include "cli/yield.h"
#include "result/stored.h"

static bool load_side(struct invocation *invocation, const char *path, struct side *side)
{
    struct arena *arena = invocation->options->arena;
    struct result *result = arena_new(arena, struct result);
    *side = (struct side){result, path};
    if (!stored_load(arena, path, result, &invocation->error))
        return false;
    *result = result_total(arena, result);
    return true;
}

static bool conclude(struct invocation *invocation, const struct trial_result *result)
{
    const struct options *options = invocation->options;
    // A first baseline with no level to meet has nothing to judge.
    if (options->compare || result->comparison.findings.count)
        return verdicts_report(invocation, &result->comparison) && saving_conclude(invocation, result);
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
        verdicts_write_comparison(output, comparison, &later);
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
    job_vec jobs;
    struct trial_result result;
    if (!jobs_of(options, &jobs, &invocation->error))
        return false;
    if (!trial_open(trial, &jobs, mode_subject(invocation).command, &result, &invocation->error)) {
        invocation->fatal_signal = result.interrupted_by;
        return false;
    }
    trial->shows_progress =
        trial_hides_output(options) && !options->quiet && !options->verbose && isatty(STDERR_FILENO);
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

bool mode_judge(struct invocation *invocation)
{
    const struct options *typed = invocation->options;
    if (typed->save && !save_file_check(typed->save, &invocation->error))
        return false;
    struct options options = *typed;
    struct side baseline;
    struct trial trial = {.options = &options};
    if (typed->baseline && !saving_starts_baseline(typed)) {
        if (!load_side(invocation, typed->baseline, &baseline))
            return false;
        if (!trial_adopt_baseline(&baseline, &options, &invocation->error))
            return false;
        trial.baseline = &baseline;
    }
    const bool judged = measure_and_judge(invocation, &trial);
    trial_close(&trial);
    return judged;
}
