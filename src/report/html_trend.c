// A figure's history as a line, with its main steps marked and named.
#include "report/findings.h"
#include "report/history.h"
#include "report/html.h"
#include "report/svg.h"

static struct line_chart chart_of(struct arena *arena, const struct history *history,
                                  const struct compared_figure *figure, const struct trend *trend)
{
    struct line_chart chart = {
        .name = figure_title(arena, figure),
        .dimension = figure->row->traits.dimension,
        .left = history->sides.items->name,
        .right = vec_last(&history->sides)->name,
    };
    const double_vec values = trend_values(arena, history, trend);
    chart_add_values(arena, &chart, &values);
    for (size_t i = 0; chart.points.count == values.count && i < values.count; i++)
        chart.points.items[i].name = history_result_name(arena, history, i);
    const step_vec steps = trend_main_steps(arena, trend);
    vec_each (step, &steps)
        vec_push(arena, &chart.marks,
                 {(double)step->result / (double)(values.count - 1),
                  html_direction_class(step_direction(step, figure)), step_phrase(arena, history, step)});
    return chart;
}

void html_write_trend(const struct page *page, const struct comparison *comparison,
                      const struct compared_figure *figure)
{
    const struct trend *trend = history_trend(comparison, figure);
    if (!trend)
        return;
    const struct line_chart chart = chart_of(page->arena, comparison->history, figure, trend);
    const char *others = trend_other_steps(page->arena, trend);
    html_begin_card(page, chart.name, trend_range(page->arena, comparison, figure));
    svg_line_chart(page, &chart);
    vec_each (mark, &chart.marks)
        html_put(page, "<p class=\"%s\">%s</p>\n", mark->class, mark->name);
    if (others)
        html_put(page, "<p class=\"dim\">%s</p>\n", others);
    html_put(page, "</section>\n");
}
