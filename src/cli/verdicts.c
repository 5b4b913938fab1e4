#include "cli/verdicts.h"

#include "report/suite_words.h"
#include "report/text.h"
#include "report/text_suite.h"

bool verdicts_write_comparison(struct output *output, const struct comparison *comparison,
                               struct error *error)
{
    const struct layout *layout = output->report.layout;
    const struct result *last = vec_last(&comparison->sides)->result;
    output->started = last->is_stored ? 0 : last->started;
    if (!output_begin(output, error))
        return false;
    struct arena scratch = {0};
    const struct comparison shown = order_comparison(&scratch, comparison, &output->report.ordering);
    if (layout->write_comparison)
        layout->write_comparison(&output->report, &shown);
    else
        report_write(&output->report, last);
    arena_free(&scratch);
    return output_flush(output, error);
}

static bool needs_remarks(const struct output *output, bool is_loud)
{
    const struct layout *layout = output->report.layout;
    const bool is_said = layout == &layout_text && !output->is_quiet && !output->to.path;
    return !is_said && (is_loud || !layout->has_notes) && output_allows_remarks(output, is_loud);
}

static bool has_warning(const struct comparison *comparison)
{
    vec_each (finding, &comparison->findings)
        if (finding->is_suspect)
            return true;
    return false;
}

bool verdicts_report(struct invocation *invocation, const struct comparison *comparison)
{
    struct output *output = &invocation->output;
    if (!output->is_quiet && !verdicts_write_comparison(output, comparison, &invocation->error))
        return false;
    invocation->status = verdict_exit_status(comparison->verdict);
    if (needs_remarks(output, comparison->verdict != VERDICT_PASS || has_warning(comparison))) {
        const struct report remarks = output_stderr();
        text_write_findings(&remarks, comparison);
    }
    return true;
}

bool verdicts_write_suite(struct output *output, const struct suite_verdict *suite, struct error *error)
{
    if (ordering_is_wanted(&output->report.ordering))
        return fail(error, "%s", NO_ORDER_IN_SUITES);
    if (!output_begin(output, error))
        return false;
    output->report.layout->write_suite(&output->report, suite);
    return output_flush(output, error);
}

bool verdicts_report_suite(struct invocation *invocation, const struct suite_verdict *suite)
{
    enum { NOTES_SHOWN = 20 };
    struct output *output = &invocation->output;
    if (!output->is_quiet && !verdicts_write_suite(output, suite, &invocation->error))
        return false;
    invocation->status = verdict_exit_status(suite->verdict);
    bool is_loud = suite->verdict != VERDICT_PASS;
    vec_each (entry, &suite->entries)
        is_loud |= has_warning(&entry->comparison);
    if (!needs_remarks(output, is_loud))
        return true;
    struct arena scratch = {0};
    const struct report remarks = output_stderr();
    const string_vec notes =
        output->report.layout->has_notes ? (string_vec){0} : suite_notes(&scratch, suite, NOTES_SHOWN);
    text_write_notes(&remarks, &notes);
    text_write_suite_verdict(&remarks, suite);
    arena_free(&scratch);
    return true;
}
