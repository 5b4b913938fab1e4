#include "report/report.h"

#include <string.h>
#include <strings.h>

#include "base/text.h"
#include "report/perf_lines.h"
#include "report/timeline.h"

static const struct layout *const formats[] = {
    &layout_csv,      &layout_tsv,        &layout_json,
    &layout_markdown, &layout_html,       &layout_github_benchmark,
    &layout_bencher,  &layout_prometheus,
};

const struct layout *layout_find(const char *name)
{
    for (size_t i = 0; i < LENGTH(formats); i++)
        if (strcasecmp(formats[i]->name, name) == 0)
            return formats[i];
    return NULL;
}

const char *layout_names(struct arena *arena, const char *separator)
{
    string_vec names = {0};
    for (size_t i = 0; i < LENGTH(formats); i++)
        vec_push(arena, &names, formats[i]->name);
    return text_join(arena, &names, separator, SIZE_MAX);
}

bool report_defers(const struct report *report, const struct result *result)
{
    return report->layout->is_one_page && (!isnan(result->time) || report->is_endless);
}

// Columns move when they are sorted, and come and go with cgroups.
static void compare_columns(struct arena *arena, struct report *report, const struct result *result)
{
    const struct metric_grid grid = perf_metric_grid(arena, result, report->layout == &layout_text);
    const char *headings = text_join(arena, &grid.headings, "\n", SIZE_MAX);
    report->has_new_columns = report->grid_headings && !text_equal(report->grid_headings, headings);
    free(report->grid_headings);
    report->grid_headings = strdup(headings);
}

void report_write(struct report *report, const struct result *result)
{
    struct arena scratch = {0};
    const bool orders_itself = report->layout == &layout_text && result->has_total;
    const struct result shown = orders_itself ? *result : order_result(&scratch, result, &report->ordering);
    if (report_defers(report, result)) {
        report->timeline = timeline_add(report->timeline, result, &shown.rows);
    } else {
        if (report->metric_only && report->layout->is_perf &&
            (ordering_is_wanted(&report->ordering) || perf_has_cgroups(result)))
            compare_columns(&scratch, report, &shown);
        if (report->layout->is_snapshot)
            report->totals = totals_add(report->totals, &shown);
        report->layout->write(report, &shown);
        report_discard(report);
        report->results++;
    }
    arena_free(&scratch);
}

void report_discard(struct report *report)
{
    timeline_free(report->timeline);
    report->timeline = NULL;
}

const char *report_colour(const struct report *report, enum colour colour)
{
    static const char codes[][8] = {
        [COLOUR_OFF] = "\033[0m",      [COLOUR_BOLD] = "\033[1m",   [COLOUR_DIM] = "\033[2m",
        [COLOUR_RED] = "\033[31m",     [COLOUR_GREEN] = "\033[32m", [COLOUR_YELLOW] = "\033[33m",
        [COLOUR_MAGENTA] = "\033[35m", [COLOUR_CYAN] = "\033[36m",
    };
    return report->colour ? codes[colour] : "";
}
