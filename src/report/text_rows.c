// The counts and metrics of the text layout.
#include <math.h>
#include <string.h>
#include <sys/param.h>

#include "base/text.h"
#include "report/escape.h"
#include "report/perf_lines.h"
#include "report/text.h"

enum {
    VALUE_WIDTH = 18,
    UNIT_WIDTH = 4,
    NAME_WIDTH = 32,
    METRIC_WIDTH = 38,
    COLUMN_WIDTH = 20,
    BAR_WIDTH = 30
};
enum { INTERVALS_PER_HEADER = 26 };

struct writer {
    FILE *out;
    const struct report *report;
    const struct result *result;
    struct arena arena;
    int id_width, unit_width, name_width, cgroup_width;
};

static const char *safe(struct writer *writer, const char *text)
{
    return escape_terminal(&writer->arena, text);
}

// A core type's share stands indented under its total.
static const char *name_of(struct writer *writer, const struct row *event)
{
    if (event->role != ROLE_PART || !event->is_core_type)
        return safe(writer, event->perf_name);
    return isnan(event->share_percent)
               ? arena_printf(&writer->arena, "  %s", event->pmu)
               : arena_printf(&writer->arena, "  %s (%.1f%%)", event->pmu, event->share_percent);
}

static void measure_columns(struct writer *writer)
{
    enum { NAME_WIDTH_MAX = 48, ID_WIDTH = 10 };
    writer->id_width = ID_WIDTH;
    writer->unit_width = UNIT_WIDTH;
    writer->name_width = NAME_WIDTH;
    vec_each (row, &writer->result->rows) {
        if (row->kind == ROW_FUNCTION || row->origin == ORIGIN_FOOTER)
            continue;
        writer->id_width = MAX(writer->id_width, (int)strlen(row->unit_id));
        writer->cgroup_width = MAX(writer->cgroup_width, row->cgroup ? (int)strlen(row->cgroup) + 1 : 0);
        if (row->kind == ROW_EVENT) {
            writer->unit_width = MAX(writer->unit_width, (int)strlen(row->unit));
            writer->name_width = MAX(writer->name_width, MIN((int)strlen(row->perf_name), NAME_WIDTH_MAX));
        }
    }
}

static void write_prefix(struct writer *writer, const struct row *row)
{
    const enum aggregation_mode mode = writer->result->aggregation.mode;
    if (!isnan(writer->result->time))
        fprintf(writer->out, "%16s ", number_fixed(writer->result->time, 9).text);
    if (mode != AGGREGATE_ALL)
        fprintf(writer->out, "%-*s ", writer->id_width, safe(writer, row->unit_id));
    if (mode == AGGREGATE_TOPOLOGY)
        fprintf(writer->out, "%4u ", row->places);
}

static void write_prefix_heading(const struct writer *writer)
{
    const struct aggregation *aggregation = &writer->result->aggregation;
    if (!isnan(writer->result->time))
        fprintf(writer->out, "#%15s ", "time");
    if (aggregation->mode != AGGREGATE_ALL)
        fprintf(writer->out, "%-*s ", writer->id_width,
                aggregation->mode == AGGREGATE_CPU      ? "CPU"
                : aggregation->mode == AGGREGATE_THREAD ? "comm-pid"
                                                        : perf_unit_name(aggregation));
    if (aggregation->mode == AGGREGATE_TOPOLOGY)
        fputs("cpus ", writer->out);
}

// Returns the spaces still owed before the next column; they are written only if something follows.
static int write_event(struct writer *writer, const struct perf_line *line)
{
    const struct row *event = line->event;
    int owed = VALUE_WIDTH + writer->unit_width + writer->name_width + 2;
    if (event && status_has_value(event->status))
        fprintf(writer->out, writer->report->group_digits ? "%'*.*f" : "%*.*f", VALUE_WIDTH,
                event->is_fractional ? 2 : 0, event->value);
    else if (event)
        fprintf(writer->out, "%*s", VALUE_WIDTH,
                event->status == STATUS_DENIED ? "<denied>" : perf_status_text(event->status));
    if (event) {
        const char *name = name_of(writer, event);
        fprintf(writer->out, " %-*s %s", writer->unit_width, safe(writer, event->unit), name);
        owed = MAX(writer->name_width - (int)escape_width(name), 0);
    }
    if (!line->row->cgroup)
        return owed + writer->cgroup_width;
    fprintf(writer->out, "%*s %s", owed, "", safe(writer, line->row->cgroup));
    return writer->cgroup_width - (int)strlen(line->row->cgroup) - 1;
}

static const char *alarm_colour(const struct report *report, enum alarm alarm)
{
    static const enum colour colours[] = {[ALARM_GOOD] = COLOUR_GREEN,
                                          [ALARM_LOW] = COLOUR_YELLOW,
                                          [ALARM_MEDIUM] = COLOUR_MAGENTA,
                                          [ALARM_HIGH] = COLOUR_RED};
    return alarm ? report_colour(report, colours[alarm]) : "";
}

static int write_metric_value(const struct writer *writer, const struct row *metric,
                              const struct metric_text *text, int width)
{
    if (!status_has_value(metric->status))
        return fprintf(writer->out, "%*s", width, perf_status_text(metric->status));
    fputs(alarm_colour(writer->report, metric->alarm), writer->out);
    const int written = fprintf(writer->out, "%*.*f%s", width - (int)strlen(text->suffix), text->decimals,
                                text->value, text->suffix);
    fputs(metric->alarm ? report_colour(writer->report, COLOUR_OFF) : "", writer->out);
    return written;
}

static int write_metric(struct writer *writer, const struct row *metric, int owed)
{
    if (!metric)
        return owed + METRIC_WIDTH;
    const struct metric_text text = perf_metric_text(&writer->arena, metric);
    fprintf(writer->out, "%*s # ", owed, "");
    int written = write_metric_value(writer, metric, &text, 8);
    written += fprintf(writer->out, " %s", safe(writer, text.label));
    return MAX(METRIC_WIDTH - written - (int)strlen(" # "), 0);
}

static void write_remarks(const struct writer *writer, const struct row *row, int owed)
{
    if (row->noise_percent > 0) {
        fprintf(writer->out, "%*s  ( +-%6.2f%% )", owed, "", row->noise_percent);
        owed = 0;
    }
    if (row->status == STATUS_SIMULATED)
        fprintf(writer->out, "%*s  (simulated)", owed, "");
    else if (row->running_percent < 100)
        fprintf(writer->out, "%*s  (%.2f%%)", owed, "", MIN(row->running_percent, 99.99));
    fputc('\n', writer->out);
}

static bool is_drawn_as_bar(const struct writer *writer, const struct perf_line *line)
{
    const char *groups = line->event ? NULL : line->metric->definition->groups;
    return writer->report->is_terminal && groups && strstr(groups, "TopdownL") &&
           text_equal(line->metric->unit, "%") && status_has_value(line->metric->status);
}

static void write_bar_line(struct writer *writer, const struct row *metric)
{
    const struct metric_text text = perf_metric_text(&writer->arena, metric);
    const int indent = strstr(metric->definition->groups, "TopdownL1") ? 0 : 2;
    write_metric_value(writer, metric, &text, VALUE_WIDTH);
    fprintf(writer->out, " %-*s %*s%-*s %s", writer->unit_width, "%", indent, "", writer->name_width - indent,
            safe(writer, text.label + strlen("%  ")), alarm_colour(writer->report, metric->alarm));
    text_write_bar(writer->report, metric->value / 100, BAR_WIDTH);
    fputs(report_colour(writer->report, COLOUR_OFF), writer->out);
    write_remarks(writer, metric, 0);
}

static void write_lines(struct writer *writer, bool with_heading)
{
    if (with_heading && !isnan(writer->result->time)) {
        write_prefix_heading(writer);
        fprintf(writer->out, "%*s %-*s events\n", VALUE_WIDTH, "counts", writer->unit_width, "unit");
    }
    struct perf_lines lines = {.result = writer->result, .shows_totals = true};
    for (struct perf_line line; perf_lines_next(&lines, &line);) {
        write_prefix(writer, line.row);
        if (is_drawn_as_bar(writer, &line))
            write_bar_line(writer, line.metric);
        else
            write_remarks(writer, line.row, write_metric(writer, line.metric, write_event(writer, &line)));
    }
}

static void write_grid(struct writer *writer, bool with_heading)
{
    const struct metric_grid grid = perf_metric_grid(&writer->arena, writer->result, true);
    if (with_heading) {
        write_prefix_heading(writer);
        vec_each (heading, &grid.headings)
            fprintf(writer->out, "  %*s", COLUMN_WIDTH, safe(writer, *heading));
        fputc('\n', writer->out);
    }
    for (size_t unit = 0; unit < grid.units.count; unit++) {
        write_prefix(writer, grid.units.items[unit]);
        for (size_t column = 0; column < grid.headings.count; column++) {
            const struct row *metric = grid.cells[unit * grid.headings.count + column];
            const int width = 2 + MAX(COLUMN_WIDTH, (int)strlen(grid.headings.items[column]));
            const struct metric_text text =
                metric ? perf_metric_text(&writer->arena, metric) : (struct metric_text){0};
            if (metric)
                write_metric_value(writer, metric, &text, width);
            else
                fprintf(writer->out, "%*s", width, "");
        }
        fputc('\n', writer->out);
    }
}

void text_write_rows(const struct report *report, const struct result *result)
{
    struct writer writer = {.out = report->out, .report = report, .result = result};
    const bool is_interval = !isnan(result->time);
    if (is_interval && report->clear_screen)
        fputs("\033[H\033[2J", report->out);
    measure_columns(&writer);
    const bool with_heading =
        !is_interval || report->clear_screen || report->results % INTERVALS_PER_HEADER == 0;
    (report->metric_only ? write_grid : write_lines)(&writer, with_heading);
    arena_free(&writer.arena);
}
