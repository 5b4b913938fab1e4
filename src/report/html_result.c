// The page of one result: lines for its intervals, its figures and their runs, and its profile.
#include "base/number.h"
#include "base/text.h"
#include "report/html.h"
#include "report/merged.h"
#include "report/readable.h"
#include "report/svg.h"
#include "report/timeline.h"

enum { RUN_CHARTS_MAX = 64, FUNCTIONS_MAX = 500 };

// readable_value gives only the units that it converts.
static const char *value_phrase(struct arena *arena, double value, enum dimension dimension, const char *unit)
{
    const bool adds_unit = dimension == DIMENSION_NUMBER && *unit;
    return arena_printf(arena, "%s%s%s", readable_value(value, dimension).text, adds_unit ? " " : "",
                        adds_unit ? unit : "");
}

static const char *with_status(struct arena *arena, const char *label, enum status status)
{
    return status == STATUS_COUNTED ? label : arena_printf(arena, "%s (%s)", label, status_names[status]);
}

static const char *moment_name(struct arena *arena, const struct timeline *timeline, double moment)
{
    return arena_printf(arena, timeline->is_of_runs ? "run %.0f" : "%.3f s", moment);
}

static struct line_chart chart_over_time(struct arena *arena, const struct timeline *timeline,
                                         const struct timeline_figure *figure)
{
    const size_t slots = timeline_slots(timeline);
    const struct span moments = {.low = timeline->first, .high = timeline->ends[slots - 1]};
    struct line_chart chart = {
        .name = figure->label,
        .dimension = figure->dimension,
        .starts_at_zero = !timeline->is_of_runs,
        .left = moment_name(arena, timeline, moments.low),
        .right = moment_name(arena, timeline, moments.high),
    };
    for (size_t i = 0; i < slots; i++)
        vec_push(arena, &chart.points,
                 {span_position(moments, timeline->ends[i]), figure->slots[i],
                  moment_name(arena, timeline, timeline->ends[i])});
    return chart;
}

static struct span whole_of(const struct timeline_figure *figure)
{
    struct span whole = {0};
    for (size_t i = 0; i < TIMELINE_SLOTS; i++)
        whole = span_join(whole, figure->slots[i]);
    return whole;
}

static void write_line_card(const struct page *page, const struct timeline *timeline,
                            const struct timeline_figure *figure)
{
    struct arena *arena = page->arena;
    const struct span whole = whole_of(figure);
    const struct line_chart chart = chart_over_time(arena, timeline, figure);
    html_begin_card(
        page, with_status(arena, figure->label, figure->status),
        arena_printf(arena, "mean %s", value_phrase(arena, whole.mean, figure->dimension, figure->unit)));
    svg_line_chart(page, &chart);
    if (whole.count < timeline->results)
        html_put(page, "<p class=\"dim\">%s</p>\n",
                 arena_printf(arena, "No value in %zu of %zu.", timeline->results - whole.count,
                              timeline->results));
    html_put(page, "</section>\n");
}

static void write_timeline_remarks(const struct page *page, const struct timeline *timeline)
{
    struct arena *arena = page->arena;
    string_vec remarks = {0}, absent = {0};
    if (timeline->per_slot > 1)
        vec_push(arena, &remarks,
                 arena_printf(arena,
                              "Each point is the mean of %zu, in a band from their lowest to their highest.",
                              timeline->per_slot));
    vec_each (figure, &timeline->figures)
        if (!whole_of(figure).count)
            vec_push(arena, &absent, with_status(arena, figure->label, figure->absence));
    if (absent.count)
        vec_push(arena, &remarks,
                 arena_printf(arena, "No value for %s.", text_join(arena, &absent, ", ", SIZE_MAX)));
    if (timeline->left_out)
        vec_push(arena, &remarks,
                 arena_printf(arena, "The page has no room for at least %s; --format=csv holds them all.",
                              html_counted(arena, timeline->left_out, "more figure")));
    html_write_notes(page, &remarks);
}

static void write_timeline(const struct page *page, const struct timeline *timeline)
{
    html_put(page, "<h2>%s</h2>\n<div class=\"cards\">\n",
             html_counted(page->arena, timeline->results, timeline->is_of_runs ? "run" : "interval"));
    vec_each (figure, &timeline->figures)
        if (whole_of(figure).count)
            write_line_card(page, timeline, figure);
    html_put(page, "</div>\n");
    write_timeline_remarks(page, timeline);
}

static bool is_shown(const struct report *report, const struct row *row)
{
    return row->key.kind == ROW_METRIC || (row->key.kind == ROW_EVENT && !report->metric_only);
}

static const char *percent_phrase(struct arena *arena, const char *prefix, double percent)
{
    return isfinite(percent) ? arena_printf(arena, "%s%.2f%%", prefix, percent) : "";
}

// Beside the value, so that no screen is too narrow to show it.
static const char *status_remark(struct arena *arena, const struct row *row)
{
    if (row->status == STATUS_SCALED)
        return arena_printf(arena, "scaled%s", percent_phrase(arena, " from ", row->running_percent));
    return row->status == STATUS_COUNTED ? "" : status_names[row->status];
}

static void write_row(const struct page *page, const struct row *row)
{
    struct arena *arena = page->arena;
    html_put(page, "<tr><td class=\"name\">%s</td>", row_label(arena, &row->key));
    if (status_has_value(row->status))
        html_put(
            page,
            "<td class=\"number\" title=\"%s %s\">%s<small>%s</small></td><td class=\"number dim\">%s</td>",
            number_exact(row->value).text, row->unit,
            value_phrase(arena, row->value, row->traits.dimension, row->unit), status_remark(arena, row),
            percent_phrase(arena, "±", row->noise_percent));
    else
        html_put(page, "<td class=\"number dim\">%s</td><td></td>", status_names[row->status]);
    html_put(page, "<td class=\"dim\">%s</td></tr>\n", row->key.context);
}

static void write_table(const struct page *page, const struct report *report, const struct result *result)
{
    html_put(
        page,
        "<h2>Figures</h2>\n<div class=\"scroll\"><table>\n<tr><th>figure</th><th class=\"number\">%s</th>"
        "<th class=\"number\">%s</th><th>context</th></tr>\n",
        result->runs > 1 ? "mean" : "value", result->runs > 1 ? "standard error" : "");
    vec_each (row, &result->rows)
        if (is_shown(report, row))
            write_row(page, row);
    html_put(page, "</table></div>\n");
}

static void write_run_card(const struct page *page, const struct row *row)
{
    struct arena *arena = page->arena;
    struct line_chart chart = {
        .name = with_status(arena, row_label(arena, &row->key), row->status),
        .dimension = row->traits.dimension,
        .left = "run 1",
        .right = arena_printf(arena, "run %zu", row->samples.count),
    };
    chart_add_values(arena, &chart, &row->samples);
    html_begin_card(page, chart.name, value_phrase(arena, row->value, row->traits.dimension, row->unit));
    svg_line_chart(page, &chart);
    html_put(page, "</section>\n");
}

static void write_runs(const struct page *page, const struct report *report, const struct result *result)
{
    VEC(const struct row *) varying = {0};
    vec_each (row, &result->rows) {
        const struct span runs = span_of(&row->samples, 0, row->samples.count);
        if (is_shown(report, row) && status_has_value(row->status) && !row_is_implied_rate(row) &&
            runs.low < runs.high)
            vec_push(page->arena, &varying, row);
    }
    if (!varying.count)
        return;
    html_put(page, "<h2>Runs, of the figures that varied</h2>\n<div class=\"cards\">\n");
    for (size_t i = 0; i < MIN(varying.count, RUN_CHARTS_MAX); i++)
        write_run_card(page, varying.items[i]);
    html_put(page, "</div>\n");
    html_write_rest(page, varying.count, RUN_CHARTS_MAX, "more figure");
}

static void write_function(const struct page *page, const struct row *row)
{
    html_put(page,
             "<tr><td class=\"name\"><code>%s</code><small>%s · %s</small></td><td class=\"number\">%s</td>"
             "<td class=\"number\">%s</td><td class=\"bar accent\">",
             row->key.name, text_basename(row->key.file), row->key.context,
             number_exact((double)row->hits).text, percent_phrase(page->arena, "", row->value));
    svg_bar(page, 0, span_position((struct span){.high = 100}, row->value));
    html_put(page, "</td></tr>\n");
}

static void write_profile(const struct page *page, const struct result *result)
{
    size_t count = 0;
    html_put(page,
             "<h2>Profile of %s</h2>\n<div class=\"scroll\"><table>\n<tr><th>function</th>"
             "<th class=\"number\">%s</th><th class=\"number\">share</th><th></th></tr>\n",
             result->profile->event, result->profile->is_exact ? "count (simulated)" : "samples");
    vec_each (row, &result->rows)
        if (row->key.kind == ROW_FUNCTION && count++ < FUNCTIONS_MAX)
            write_function(page, row);
    html_put(page, "</table></div>\n");
    html_write_rest(page, count, FUNCTIONS_MAX, "more function");
}

void html_write_result(const struct report *report, const struct result *result)
{
    struct arena scratch = {0};
    const struct page page = {report->out, &scratch};
    html_begin(&page, "Counts",
               result_with_rank(&scratch, result, result->name ? result->name : result->title));
    html_put(&page, "<p class=\"dim\">%s</p>\n", html_provenance(&scratch, result));
    if (result->failure)
        html_put(&page, "<div class=\"verdict doubt\"><p>Not a whole job: %s.</p></div>\n", result->failure);
    if (report->timeline)
        write_timeline(&page, report->timeline);
    if (result->merged)
        merged_write_html(&page, report, result);
    else if (result->rows.count)
        write_table(&page, report, result);
    write_runs(&page, report, result);
    if (result->profile)
        write_profile(&page, result);
    html_end(&page, result->notes);
    arena_free(&scratch);
}
