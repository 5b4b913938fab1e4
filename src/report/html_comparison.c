// The page of a comparison: its verdict, the functions behind it, any history, and each figure's runs.
#include "base/text.h"
#include "report/findings.h"
#include "report/history.h"
#include "report/html.h"
#include "report/readable.h"
#include "report/svg.h"

enum { CARDS_FULL = 200, CARDS_BRIEF = 4 };

typedef VEC(const struct compared_figure *) figure_vec;
typedef void card_writer(const struct page *, const struct comparison *, const struct compared_figure *);

void html_write_findings(const struct page *page, const struct comparison *comparison)
{
    vec_each (finding, &comparison->findings) {
        const char *warning = finding_warning(page->arena, finding);
        html_put(page, "<p>");
        // The verdict above says it for a single one.
        if (comparison->findings.count > 1)
            html_write_badge(page, finding->verdict);
        html_put(page, "%s</p>\n", finding_sentence(page->arena, comparison, finding));
        if (warning)
            html_put(page, "<p><b class=\"badge doubt\">WARNING</b> %s</p>\n", warning);
    }
    vec_each (side, &comparison->sides)
        if (side->result->failure && !comparison->findings.count)
            html_put(page, "<p>%s</p>\n", side->result->failure);
}

// All sides share one axis. It stops some spreads from the centres, so that an outlier cannot flatten the
// rest.
static struct span axis_of(const struct comparison *comparison, const struct compared_figure *figure,
                           bool *is_clipped)
{
    const double spreads = 6;
    struct span axis = {0}, all = {0};
    for (size_t side = 0; side < comparison->sides.count; side++) {
        const struct summary *summary = &figure->sides[side].summary;
        if (!figure->sides[side].has_value || figure->sides[side].obstacle)
            continue;
        const double reach = summary->spread > 0 ? spreads * summary->spread : INFINITY;
        axis = span_with(axis, MAX(summary->min, summary->centre - reach));
        axis = span_with(axis, MIN(summary->max, summary->centre + reach));
        all = span_with(span_with(all, summary->min), summary->max);
    }
    *is_clipped = all.low < axis.low || all.high > axis.high;
    return axis;
}

static bool has_distribution(const struct comparison *comparison, const struct compared_figure *figure)
{
    bool varies = false;
    for (size_t side = 0; side < comparison->sides.count; side++)
        varies |= !figure->sides[side].obstacle &&
                  figure->sides[side].summary.min < figure->sides[side].summary.max;
    return varies;
}

static const char *side_class(const struct measure *measure, size_t side)
{
    if (!side)
        return "dim";
    const bool is_judged = measure->direction == DIRECTION_BETTER || measure->direction == DIRECTION_WORSE;
    return is_judged ? html_direction_class(measure->direction) : "accent";
}

static void write_side(const struct page *page, const struct comparison *comparison,
                       const struct compared_figure *figure, size_t side, struct span axis)
{
    const struct measure *measure = &figure->sides[side];
    html_put(page, "<div class=\"side\"><span><span class=\"dim\">%s</span> <b>%s</b></span>",
             comparison->sides.items[side].name, measure_phrase(page->arena, measure, "±"));
    if (measure->obstacle && measure->has_value)
        html_put(page, "<span class=\"dim\">not comparable: %s</span>", measure->obstacle);
    else if (side && !measure->obstacle)
        html_put(page, "<span class=\"%s\">%s %s</span>", html_direction_class(measure->direction),
                 change_phrase(page->arena, measure->change), direction_name(measure->direction));
    html_put(page, "</div>\n");
    if (!measure->has_value || measure->obstacle)
        return;
    const double_vec samples = row_samples(measure->row);
    html_put(page, "<div class=\"runs %s\">", side_class(measure, side));
    const struct span from_zero = span_with(axis, 0);
    if (has_distribution(comparison, figure))
        svg_histogram(page, &samples, measure->summary.centre, axis);
    else
        svg_bar(page, span_position(from_zero, 0), span_position(from_zero, measure->summary.centre));
    html_put(page, "</div>\n");
}

static void write_distribution(const struct page *page, const struct comparison *comparison,
                               const struct compared_figure *figure)
{
    const enum dimension dimension = figure->row->traits.dimension;
    bool is_clipped = false;
    const struct span axis = axis_of(comparison, figure, &is_clipped);
    html_begin_card(page, figure_title(page->arena, figure),
                    dimension == DIMENSION_NUMBER ? figure->row->unit : "");
    for (size_t side = 0; side < comparison->sides.count; side++)
        write_side(page, comparison, figure, side, axis);
    if (has_distribution(comparison, figure))
        html_put(page, "<div class=\"ends\"><small>%s</small><small>%s</small><small>%s</small></div>\n",
                 range_end(axis, axis.low, dimension).text, is_clipped ? "far runs are at the ends" : "",
                 range_end(axis, axis.high, dimension).text);
    html_put(page, "</section>\n");
}

static bool has_moved(const struct comparison *comparison, const struct compared_figure *figure)
{
    const struct trend *trend = history_trend(comparison, figure);
    bool moved = trend && trend->steps.count;
    for (size_t side = 1; side < comparison->sides.count; side++)
        moved |= direction_is_change(figure->sides[side].direction);
    return moved;
}

enum interest { INTEREST_LIMITED, INTEREST_MOVED, INTEREST_OTHER };

static enum interest interest_of(const struct comparison *comparison, const struct compared_figure *figure)
{
    if (figure->is_limited)
        return INTEREST_LIMITED;
    return has_moved(comparison, figure) ? INTEREST_MOVED : INTEREST_OTHER;
}

static figure_vec figures_by_interest(struct arena *arena, const struct comparison *comparison,
                                      enum interest least)
{
    figure_vec figures = {0};
    for (enum interest interest = INTEREST_LIMITED; interest <= least; interest++)
        vec_each (figure, &comparison->figures)
            if (figure_is_worth_showing(comparison, figure) && interest_of(comparison, figure) == interest)
                vec_push(arena, &figures, figure);
    return figures;
}

static void write_cards(const struct page *page, const struct comparison *comparison, enum detail detail,
                        const char *heading, card_writer *write_card)
{
    const size_t room = detail == DETAIL_FULL ? CARDS_FULL : CARDS_BRIEF;
    const figure_vec figures =
        figures_by_interest(page->arena, comparison, detail == DETAIL_FULL ? INTEREST_OTHER : INTEREST_MOVED);
    if (!figures.count)
        return;
    html_put(page, "<h2>%s</h2>\n<div class=\"cards\">\n", heading);
    for (size_t i = 0; i < MIN(figures.count, room); i++)
        write_card(page, comparison, figures.items[i]);
    html_put(page, "</div>\n");
    html_write_rest(page, figures.count, room, "more figure");
}

void html_write_charts(const struct page *page, const struct comparison *comparison, enum detail detail)
{
    if (comparison->history)
        write_cards(page, comparison, detail, "History", html_write_trend);
    html_write_functions(page, comparison, detail);
    write_cards(page, comparison, detail, "Runs: centre ± spread, and change (95% interval)",
                write_distribution);
}

static void write_head(const struct page *page, const struct comparison *comparison)
{
    string_vec names = {0};
    vec_each (side, &comparison->sides)
        vec_push(page->arena, &names, side->name);
    if (comparison->history)
        html_begin(page, "History", history_phrase(page->arena, comparison->history));
    else
        html_begin(page, names.count > 1 ? "Comparison" : "Limits",
                   text_join(page->arena, &names, comparison->paired ? " vs " : " → ", 3));
    vec_each (side, &comparison->sides)
        html_put(page, "<p><code>%s</code> <small>%s</small></p>\n", side->name,
                 html_provenance(page->arena, side->result));
}

void html_write_comparison(const struct report *report, const struct comparison *comparison)
{
    struct arena scratch = {0};
    const struct page page = {report->out, &scratch};
    write_head(&page, comparison);
    if (comparison->findings.count || comparison->verdict != VERDICT_PASS) {
        html_begin_verdict(&page, comparison->verdict);
        html_write_findings(&page, comparison);
        html_put(&page, "</div>\n");
    }
    if (vec_last(&comparison->sides)->result->runs)
        html_write_charts(&page, comparison, DETAIL_FULL);
    const string_vec notes = comparison_notes(&scratch, comparison);
    html_end(&page, &notes);
    arena_free(&scratch);
}
