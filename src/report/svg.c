#include "report/svg.h"

#include "base/columns.h"
#include "report/history.h"
#include "report/readable.h"

// Paths are drawn in a square of UNITS, which is stretched to fit. Other shapes are placed in percent.
enum { UNITS = 1000, POINTS_MAX = 256, DOTS_MAX = 64, BINS = 40, LABEL_MAX = 16 };
enum { CHART_HEIGHT = 110, HISTOGRAM_HEIGHT = 34, BAR_HEIGHT = 14 };

void chart_add_values(struct arena *arena, struct line_chart *chart, const double_vec *values)
{
    const size_t count = MIN(values->count, POINTS_MAX);
    const struct span places = {.high = (double)values->count - 1};
    for (size_t i = 0; i < count; i++) {
        const size_t first = i * values->count / count, end = (i + 1) * values->count / count;
        vec_push(arena, &chart->points,
                 {span_position(places, (double)(first + end - 1) / 2), span_of(values, first, end), NULL});
    }
}

static void begin_path(FILE *out, const char *class)
{
    fprintf(out, "<svg viewBox=\"0 0 %d %d\" preserveAspectRatio=\"none\"><path class=\"%s\" d=\"", UNITS,
            UNITS, class);
}

static void end_path(FILE *out)
{
    fputs("\"/></svg>\n", out);
}

// `height` goes up from 0 to 1.
static void put_vertex(FILE *out, char command, double x, double height)
{
    fprintf(out, "%c%d %d", command, (int)(x * UNITS + 0.5), (int)((1 - height) * UNITS + 0.5));
}

static void write_level_line(FILE *out, int percent)
{
    fprintf(out, "<line class=\"rule\" x2=\"100%%\" y1=\"%d%%\" y2=\"%d%%\"/>", percent, percent);
}

static void write_upright_line(const struct page *page, const char *class, double x, const char *name)
{
    html_put(page, "<line class=\"%s\"", class);
    fprintf(page->out, " x1=\"%.1f%%\" x2=\"%.1f%%\" y2=\"100%%\">", 100 * x, 100 * x);
    if (name)
        html_put(page, "<title>%s</title>", name);
    html_put(page, "</line>");
}

static void write_level(const struct page *page, const char *label, int percent)
{
    write_level_line(page->out, percent);
    fprintf(page->out, "<text x=\"-8\" y=\"%d%%\" dy=\"4\" text-anchor=\"end\">", percent);
    html_put(page, "%s</text>\n", label);
}

// SVG's text does not wrap, so a long label keeps only its end, where paths differ.
static const char *shortened(struct arena *arena, const char *label)
{
    const char *end = columns_tail(label, LABEL_MAX);
    return end == label ? label : arena_printf(arena, "…%s", end);
}

static void write_axes(const struct page *page, const struct line_chart *chart, struct span axis)
{
    if (axis.low == axis.high) {
        write_level(page, readable_value(axis.low, chart->dimension).text, 50);
    } else {
        write_level(page, range_end(axis, axis.high, chart->dimension).text, 0);
        write_level_line(page->out, 50);
        write_level(page, range_end(axis, axis.low, chart->dimension).text, 100);
    }
    fputs("<g transform=\"translate(0 19)\"><text y=\"100%\">", page->out);
    html_put(page, "%s</text>", shortened(page->arena, chart->left));
    fputs("<text x=\"100%\" y=\"100%\" text-anchor=\"end\">", page->out);
    html_put(page, "%s</text></g>\n", shortened(page->arena, chart->right));
}

// Points in a row that all have a value, or that all lack one.
struct stretch {
    const struct chart_point *first, *last;
};

// From halfway to the point before it, to halfway to the one after.
static void write_gap(FILE *out, const struct line_chart *chart, struct stretch gap)
{
    const double left = gap.first == chart->points.items ? 0 : (gap.first[-1].x + gap.first->x) / 2;
    const double right = gap.last == vec_last(&chart->points) ? 1 : (gap.last->x + gap.last[1].x) / 2;
    fprintf(
        out,
        "<rect class=\"gap\" x=\"%.1f%%\" width=\"%.1f%%\" height=\"100%%\"><title>no value</title></rect>\n",
        100 * left, 100 * fabs(right - left));
}

static void write_band(FILE *out, struct stretch stretch, struct span axis)
{
    begin_path(out, "band");
    for (const struct chart_point *point = stretch.first; point <= stretch.last; point++)
        put_vertex(out, point == stretch.first ? 'M' : 'L', point->x,
                   span_position(axis, point->values.high));
    for (const struct chart_point *point = stretch.last + 1; point > stretch.first; point--)
        put_vertex(out, 'L', point[-1].x, span_position(axis, point[-1].values.low));
    end_path(out);
}

// It starts with a line of no length, which shows a lone point as a dot.
static void write_line(FILE *out, struct stretch stretch, struct span axis)
{
    bool is_joined = false;
    begin_path(out, "line");
    put_vertex(out, 'M', stretch.first->x, span_position(axis, stretch.first->values.mean));
    for (const struct chart_point *point = stretch.first; point <= stretch.last; point++) {
        put_vertex(out, 'L', point->x, span_position(axis, point->values.mean));
        is_joined |= point->values.low < point->values.high;
    }
    end_path(out);
    if (is_joined)
        write_band(out, stretch, axis);
}

static void write_stretches(FILE *out, const struct line_chart *chart, struct span axis)
{
    struct stretch stretch = {chart->points.items, NULL};
    vec_each (point, &chart->points) {
        if (point < vec_last(&chart->points) && !point[1].values.count == !point->values.count)
            continue;
        stretch.last = point;
        if (point->values.count)
            write_line(out, stretch, axis);
        else
            write_gap(out, chart, stretch);
        stretch.first = point + 1;
    }
}

static void write_dot(const struct page *page, const struct chart_point *point, struct span axis,
                      enum dimension dimension)
{
    fprintf(page->out, "<circle cx=\"%.1f%%\" cy=\"%.1f%%\" r=\"2.6\">", 100 * point->x,
            100 * (1 - span_position(axis, point->values.mean)));
    html_put(page, "<title>%s%s%s</title></circle>\n", point->name ? point->name : "",
             point->name ? ": " : "", range_end(axis, point->values.mean, dimension).text);
}

void svg_line_chart(const struct page *page, const struct line_chart *chart)
{
    struct span axis = span_with((struct span){0}, chart->starts_at_zero ? 0 : NAN);
    vec_each (point, &chart->points)
        axis = span_join(axis, point->values);
    fprintf(page->out, "<svg class=\"chart accent\" height=\"%d\"", CHART_HEIGHT);
    html_put(page, " role=\"img\" aria-label=\"%s\">\n", chart->name);
    write_axes(page, chart, axis);
    vec_each (mark, &chart->marks)
        write_upright_line(page, arena_printf(page->arena, "mark %s", mark->class), mark->x, mark->name);
    write_stretches(page->out, chart, axis);
    vec_each (point, &chart->points)
        if (chart->points.count <= DOTS_MAX && point->values.count)
            write_dot(page, point, axis, chart->dimension);
    html_put(page, "</svg>\n");
}

void svg_histogram(const struct page *page, const double_vec *samples, double centre, struct span axis)
{
    const double half_bar = 0.42 / BINS;
    size_t bins[BINS + 1] = {0}, tallest = 1;
    vec_each (sample, samples) {
        const size_t height = ++bins[(size_t)(span_position(axis, *sample) * BINS + 0.5)];
        tallest = MAX(tallest, height);
    }
    fprintf(page->out, "<svg height=\"%d\" role=\"img\" aria-label=\"histogram of the runs\">",
            HISTOGRAM_HEIGHT);
    write_level_line(page->out, 100);
    begin_path(page->out, "bins");
    for (size_t i = 0; i <= BINS; i++) {
        if (!bins[i])
            continue;
        // The floor keeps one run among thousands in sight.
        const double x = (double)i / BINS, height = 0.05 + 0.8 * (double)bins[i] / (double)tallest;
        put_vertex(page->out, 'M', x - half_bar, 0);
        put_vertex(page->out, 'L', x - half_bar, height);
        put_vertex(page->out, 'L', x + half_bar, height);
        put_vertex(page->out, 'L', x + half_bar, 0);
    }
    end_path(page->out);
    write_upright_line(page, "centre", span_position(axis, centre), NULL);
    html_put(page, "</svg>\n");
}

void svg_bar(const struct page *page, double from, double to)
{
    fprintf(page->out, "<svg height=\"%d\" aria-hidden=\"true\">", BAR_HEIGHT);
    write_upright_line(page, "rule", from, NULL);
    fprintf(page->out, "<rect x=\"%.1f%%\" width=\"%.1f%%\" height=\"100%%\" rx=\"2\"/></svg>",
            100 * MIN(from, to), 100 * fabs(to - from));
}
