// A comparison as text: a block for each figure, with a line and a small histogram for each side.
#include <math.h>
#include <string.h>
#include <sys/param.h>

#include "base/text.h"
#include "report/escape.h"
#include "report/findings.h"
#include "report/text.h"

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
            colour ? report_colour(writer->report, COLOUR_OFF) : "", MAX(width - (int)escape_width(text), 0),
            "");
}

static const char *side_tag(struct writer *writer, size_t side)
{
    if (!writer->comparison->paired)
        return writer->comparison->sides.count == 1 ? "" : side ? "new" : "old";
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

static void write_histogram(const struct writer *writer, const struct measure *measure, double low,
                            double high)
{
    static const char *const blocks[] = {" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    static const char *const marks[] = {" ", ".", ".", ":", ":", "|", "|", "#", "#"};
    size_t bins[BINS] = {0}, tallest = 1;
    const double_vec samples = measure->has_value ? row_samples(measure->row) : (double_vec){0};
    vec_each (sample, &samples) {
        const double position = high > low ? MAX(0, MIN(1, (*sample - low) / (high - low))) : 0.5;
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

static void write_change(struct writer *writer, const struct measure *measure)
{
    static const enum colour colours[] = {COLOUR_DIM, COLOUR_DIM, COLOUR_GREEN,
                                          COLOUR_RED, COLOUR_OFF, COLOUR_OFF};
    if (measure->obstacle) {
        write_padded(writer, COLOUR_DIM, measure->has_value ? "not comparable" : "", 0);
        return;
    }
    const char *change =
        arena_printf(&writer->arena, "%s ", interval_phrase(&writer->arena, measure->change, NULL));
    write_padded(writer, colours[measure->direction], change, CHANGE_WIDTH);
    write_padded(writer, colours[measure->direction], direction_name(measure->direction), 0);
}

static const char *label_of(struct writer *writer, const struct compared_figure *figure)
{
    const char *label = escape_terminal(&writer->arena, figure->label);
    if (text_equal(label, "duration_time"))
        return "duration_time (wall)";
    return figure->row->status == STATUS_SIMULATED ? arena_printf(&writer->arena, "%s (simulated)", label)
                                                   : label;
}

static void write_figure(struct writer *writer, const struct compared_figure *figure)
{
    double low = 0, high = 0;
    axis_of(writer->comparison, figure, &low, &high);
    fputc(' ', writer->out);
    write_padded(writer, COLOUR_BOLD, label_of(writer, figure), 0);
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
        const size_t runs = comparison->sides.items[side].result->runs;
        fputc(' ', writer->out);
        write_padded(writer, COLOUR_BOLD, side_tag(writer, side), comparison->sides.count > 1 ? 4 : 0);
        fprintf(writer->out, "%s  (%zu run%s)\n",
                escape_terminal(&writer->arena, comparison->sides.items[side].name), runs,
                runs == 1 ? "" : "s");
    }
    const int picture_width = writer->report->is_terminal ? BINS + 1 : 0;
    fprintf(writer->out, "\n   %s%*s%-*s%s%s\n", report_colour(writer->report, COLOUR_DIM), TAG_WIDTH, "",
            comparison->sides.count > 1 ? MEASURE_WIDTH + picture_width : 0, "centre, spread",
            comparison->sides.count > 1 ? "change (95% interval)" : "",
            report_colour(writer->report, COLOUR_OFF));
}

void text_write_findings(const struct report *report, const struct comparison *comparison)
{
    static const enum colour colours[] = {COLOUR_GREEN, COLOUR_YELLOW, COLOUR_MAGENTA, COLOUR_RED};
    struct arena scratch = {0};
    vec_each (finding, &comparison->findings)
        fprintf(report->out, " %s%s%s  %s\n", report_colour(report, colours[finding->verdict]),
                verdict_heading(finding->verdict), report_colour(report, COLOUR_OFF),
                escape_terminal(&scratch, finding_sentence(&scratch, comparison, finding)));
    const string_vec notes = comparison_notes(&scratch, comparison);
    if (notes.count && comparison->findings.count)
        fputc('\n', report->out);
    text_write_notes(report, &notes);
    arena_free(&scratch);
}

void text_write_comparison(const struct report *report, const struct comparison *comparison)
{
    struct writer writer = {.out = report->out, .report = report, .comparison = comparison};
    write_sides(&writer);
    // Wall time, CPU times and peak memory lead.
    for (int is_footer = 1; is_footer >= 0; is_footer--)
        vec_each (figure, &comparison->figures)
            if ((figure->row->origin == ORIGIN_FOOTER) == is_footer &&
                figure_is_worth_showing(comparison, figure))
                write_figure(&writer, figure);
    fputc('\n', report->out);
    text_write_findings(report, comparison);
    fputc('\n', report->out);
    arena_free(&writer.arena);
}
