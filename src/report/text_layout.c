// The text layout: perf's title, counts and times, then the profile, the labels and the notes.
#include <locale.h>
#include <math.h>

#include "report/escape.h"
#include "report/merged.h"
#include "report/text.h"
#include "report/text_comparison.h"
#include "report/text_footer.h"
#include "report/text_rows.h"
#include "report/text_suite.h"
#include "report/text_tasks.h"

static void write_title(const struct report *report, const struct result *result)
{
    struct arena scratch = {0};
    // A run's own title stays perf's.
    const char *title = result->is_stored ? result_with_rank(&scratch, result, result->title) : result->title;
    fprintf(report->out, "\n Performance counter stats for %s", escape_terminal(&scratch, title));
    if (result->within)
        fprintf(report->out, ", within %s", escape_terminal(&scratch, result->within));
    if (result->runs > 1)
        fprintf(report->out, " (%zu runs)", result->runs);
    fputs(":\n\n", report->out);
    arena_free(&scratch);
}

static void write_labels(const struct report *report, const struct result *result)
{
    struct arena scratch = {0};
    const char *labels = result_label_text(&scratch, result);
    if (labels)
        fprintf(report->out, " Labels: %s\n\n", escape_terminal(&scratch, labels));
    arena_free(&scratch);
}

static void write_counts(const struct report *report, const struct result *result)
{
    if (result->has_total)
        text_write_tasks(report, result);
    else
        text_write_rows(report, result);
}

static void write_whole(const struct report *report, const struct result *result)
{
    write_title(report, result);
    if (result->merged) {
        merged_write_text(report, result);
    } else {
        write_counts(report, result);
        text_write_footer(report, result);
    }
    if (result->profile)
        text_write_profile(report, result);
    write_labels(report, result);
    if (result->notes->count) {
        text_write_notes(report, result->notes);
        fputc('\n', report->out);
    }
}

// Only text follows the user's locale, and only while it is being written.
static void write_text(const struct report *report, const struct result *result)
{
    const locale_t numeric =
        report->has_own_numbers ? newlocale(LC_NUMERIC_MASK, "", (locale_t)0) : (locale_t)0;
    const locale_t before = uselocale(numeric);
    if (isnan(result->time))
        write_whole(report, result);
    else
        write_counts(report, result);
    uselocale(before);
    if (numeric)
        freelocale(numeric);
}

const struct layout layout_text = {
    .name = "text",
    .write = write_text,
    .write_comparison = text_write_comparison,
    .write_suite = text_write_suite,
    .is_perf = true,
    .has_notes = true,
    .can_stream = true,
};
