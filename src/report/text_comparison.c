#include "report/text_comparison.h"

#include <math.h>
#include <sys/param.h>

#include "base/columns.h"
#include "report/escape.h"
#include "report/findings.h"
#include "report/functions.h"
#include "report/history.h"
#include "report/text.h"
#include "report/text_footer.h"

// Together they fit 80 columns.
enum { TAG_WIDTH = 4, MEASURE_WIDTH = 18, BINS = 8, CHANGE_WIDTH = 27 };

struct writer {
    FILE *out;
    const struct report *report;
    const struct comparison *comparison;
    struct arena arena;
};

static void write_padded(const struct writer *writer, enum colour colour, const char *text, int width)
{
    fprintf(writer->out, "%s%s%s%*s", colour ? report_colour(writer->report, colour) : "", text,
            colour ? report_colour(writer->report, COLOUR_OFF) : "", columns_padding(text, width), "");
}

static const char *side_tag(struct writer *writer, size_t side)
{
    if (!writer->comparison->paired && writer->comparison->sides.count == 1)
        return "";
    if (!writer->comparison->paired)
        return side ? "new" : "old";
    return side < 26 ? arena_printf(&writer->arena, "%c", (int)('A' + side))
                     : arena_printf(&writer->arena, "%zu", side + 1);
}

// All sides share one axis. It stops three spreads from the centres, so that an outlier cannot flatten the
// rest.
static void axis_of(const struct comparison *comparison, const struct compared_figure *figure, double *low,
                    double *high)
{
    *low = INFINITY;
    *high = -INFINITY;
    for (size_t side = 0; side < comparison->sides.count; side++) {
        const struct summary *summary = &figure->sides[side].summary;
        if (figure->sides[side].has_value) {
            *low = MIN(*low, MAX(summary->min, summary->centre - 3 * summary->spread));
            *high = MAX(*high, MIN(summary->max, summary->centre + 3 * summary->spread));
        }
    }
}

// From 0 to 1.
static double position_on_axis(double value, double low, double high)
{
    if (high <= low)
        return 0.5;
    const double position = MIN(1, (value - low) / (high - low));
    return position > 0 ? position : 0;
}

static void write_histogram(const struct writer *writer, const struct measure *measure, double low,
                            double high)
{
    static const char blocks[][4] = {" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    static const char marks[][4] = {" ", ".", ".", ":", ":", "|", "|", "#", "#"};
    size_t bins[BINS] = {0}, tallest = 1;
    const double_vec samples = measure->has_value ? row_samples(measure->row) : (double_vec){0};
    vec_each (sample, &samples) {
        const double position = position_on_axis(*sample, low, high);
        const size_t bin = MIN((size_t)(position * BINS), BINS - 1);
        bins[bin]++;
        tallest = MAX(tallest, bins[bin]);
    }
    fputs(report_colour(writer->report, COLOUR_CYAN), writer->out);
    for (size_t i = 0; i < BINS; i++)
        fputs((writer->report->unicode ? blocks
                                       : marks)[(bins[i] * (LENGTH(blocks) - 1) + tallest - 1) / tallest],
              writer->out);
    fprintf(writer->out, "%s ", report_colour(writer->report, COLOUR_OFF));
}

enum colour text_direction_colour(enum direction direction)
{
    static const enum colour colours[] = {
        [DIRECTION_UNCLEAR] = COLOUR_DIM,    [DIRECTION_SAME] = COLOUR_DIM,
        [DIRECTION_BETTER] = COLOUR_GREEN,   [DIRECTION_WORSE] = COLOUR_RED,
        [DIRECTION_HIGHER] = COLOUR_OFF,     [DIRECTION_LOWER] = COLOUR_OFF,
        [DIRECTION_TOO_FEW] = COLOUR_YELLOW,
    };
    return colours[direction];
}

static void write_change(struct writer *writer, const struct measure *measure)
{
    if (measure->obstacle) {
        write_padded(writer, COLOUR_DIM, measure->has_value ? "not comparable" : "", 0);
        return;
    }
    const char *change = arena_printf(&writer->arena, "%s ", change_phrase(&writer->arena, measure->change));
    write_padded(writer, text_direction_colour(measure->direction), change, CHANGE_WIDTH);
    write_padded(writer, text_direction_colour(measure->direction), direction_name(measure->direction), 0);
}

static void write_figure(struct writer *writer, const struct compared_figure *figure)
{
    double low = 0, high = 0;
    axis_of(writer->comparison, figure, &low, &high);
    fputc(' ', writer->out);
    write_padded(writer, COLOUR_BOLD, escape_terminal(&writer->arena, figure_title(&writer->arena, figure)),
                 0);
    fputc('\n', writer->out);
    for (size_t side = 0; side < writer->comparison->sides.count; side++) {
        const struct measure *measure = &figure->sides[side];
        fputs("   ", writer->out);
        write_padded(writer, COLOUR_DIM, side_tag(writer, side), TAG_WIDTH);
        write_padded(writer, COLOUR_OFF,
                     measure_phrase(&writer->arena, measure, writer->report->unicode ? "±" : "+-"),
                     side || writer->report->is_terminal ? MEASURE_WIDTH : 0);
        if (writer->report->is_terminal)
            write_histogram(writer, measure, low, high);
        if (side)
            write_change(writer, measure);
        fputc('\n', writer->out);
    }
}

static void write_sides(struct writer *writer)
{
    const struct comparison *comparison = writer->comparison;
    fputc('\n', writer->out);
    for (size_t side = 0; side < comparison->sides.count; side++) {
        const struct side *it = &comparison->sides.items[side];
        const char *remark = side_remark(&writer->arena, it, it->result->runs == 1 ? "run" : "runs");
        fputc(' ', writer->out);
        write_padded(writer, COLOUR_BOLD, side_tag(writer, side), comparison->sides.count > 1 ? 4 : 0);
        fprintf(writer->out, "%s  %s\n", escape_terminal(&writer->arena, it->name),
                escape_terminal(&writer->arena, remark));
    }
    const int picture_width = writer->report->is_terminal ? BINS + 1 : 0;
    fprintf(writer->out, "\n   %s%*s%-*s%s%s\n", report_colour(writer->report, COLOUR_DIM), TAG_WIDTH, "",
            comparison->sides.count > 1 ? MEASURE_WIDTH + picture_width : 0, "centre, spread",
            comparison->sides.count > 1 ? "change (95% interval)" : "",
            report_colour(writer->report, COLOUR_OFF));
}

static void write_figures(struct writer *writer, bool of_resource_usage)
{
    vec_each (figure, &writer->comparison->figures)
        if (identity_is_resource_usage(figure->row->traits.identity) == of_resource_usage &&
            figure_is_worth_showing(writer->comparison, figure))
            write_figure(writer, figure);
}

void text_write_comparison(const struct report *report, const struct comparison *comparison)
{
    struct writer writer = {.out = report->out, .report = report, .comparison = comparison};
    history_write_text(report, comparison);
    write_sides(&writer);
    // Wall time, CPU times and peak memory lead.
    write_figures(&writer, true);
    write_figures(&writer, false);
    functions_write_text(report, comparison, functions_top(report), NULL);
    fputc('\n', report->out);
    if (comparison->sides.count == 1 && comparison->sides.items->result->profile)
        text_write_profile(report, comparison->sides.items->result);
    text_write_findings(report, comparison);
    fputc('\n', report->out);
    arena_free(&writer.arena);
}
