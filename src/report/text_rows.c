#include "report/text_rows.h"

#include <math.h>
#include <string.h>
#include <sys/param.h>

#include "base/columns.h"
#include "base/map.h"
#include "report/escape.h"
#include "report/perf_lines.h"
#include "report/text.h"
#include "report/topdown_tree.h"
#include "report/unavailable.h"

enum {
    VALUE_WIDTH = 18,
    UNIT_WIDTH = 4,
    NAME_WIDTH = 32,
    METRIC_WIDTH = 38,
    METRIC_VALUE_WIDTH = 8,
    ID_WIDTH = 10,
    COLUMN_WIDTH = 20,
    BAR_WIDTH = 30
};
enum { INTERVALS_PER_HEADER = 26 };

// perf's columns need a terminal of this width. On a narrower one, each is only as wide as its cells.
enum { ROOMY_COLUMNS = 125 };

struct writer {
    FILE *out;
    const struct report *report;
    const struct result *result;
    struct arena arena;
    bool draws_bars, marks_alarms, is_narrow;
    int time_width, id_width, value_width, unit_width, name_width, cgroup_width, metric_width, bar_width;
};

static const char *escaped(struct writer *writer, const char *text)
{
    return escape_terminal(&writer->arena, text);
}

// A core type's share stands indented under its total.
static const char *name_of(struct writer *writer, const struct row *event)
{
    if (event->display.role != ROLE_PART || !event->display.is_core_type)
        return escaped(writer, event->display.perf_name);
    return isnan(event->display.share_percent)
               ? arena_printf(&writer->arena, "  %s", escaped(writer, event->display.pmu))
               : arena_printf(&writer->arena, "  %s (%.1f%%)", escaped(writer, event->display.pmu),
                              event->display.share_percent);
}

static int indent_of(const struct row *metric)
{
    return 2 * (int)(MIN(metric->traits.topdown_level, TOPDOWN_LEVEL_MAX) - 1);
}

static const char *heading_of(enum division division)
{
    if (division == BY_CPU)
        return "CPU";
    return division_is_task(division) ? "comm-pid" : division_names[division];
}

static const char *value_text(struct writer *writer, const struct row *event)
{
    if (!status_has_value(event->status))
        return event->status == STATUS_DENIED ? "<denied>" : perf_status_text(event->status);
    return arena_printf(&writer->arena, writer->report->group_digits ? "%'.*f" : "%.*f",
                        event->display.is_fractional ? 2 : 0, event->value);
}

static const char *remarks_of(struct writer *writer, const struct row *row)
{
    const char *noise = "";
    if (row->noise_percent > 0)
        noise = arena_printf(&writer->arena, writer->is_narrow ? " +-%5.2f%%" : "  ( +-%6.2f%% )",
                             row->noise_percent);
    if (row->status == STATUS_SIMULATED)
        return arena_printf(&writer->arena, "%s  (simulated)", noise);
    if (row->running_percent < 100)
        return arena_printf(&writer->arena, "%s  (%.2f%%)", noise, MIN(row->running_percent, 99.99));
    return noise;
}

static void widen(int *width, const char *text)
{
    *width = MAX(*width, (int)columns_of(text));
}

static int prefix_width(const struct writer *writer)
{
    const enum division division = writer->result->division;
    return (isnan(writer->result->time) ? 0 : writer->time_width + 1) +
           (division == BY_NOTHING ? 0 : writer->id_width + 1) +
           (division_is_topology(division) ? (int)strlen("cpus ") : 0);
}

// The spaces after a task's name, which words such as <not supported> may take when the counts are narrower.
static int room_after_id(struct writer *writer, const struct row *row)
{
    if (!division_is_task(writer->result->division) || row->key.kind != ROW_EVENT ||
        status_has_value(row->status))
        return 0;
    return columns_padding(escaped(writer, row->display.perf_id), writer->id_width);
}

static int metric_start(const struct writer *writer)
{
    return prefix_width(writer) + writer->value_width + 1 + writer->unit_width + 1 + writer->name_width +
           writer->cgroup_width;
}

// The counts give up their margin last, since it lines them up with the times below.
static void fit_columns(struct writer *writer)
{
    int values = (int)strlen("counts"), labels = 0, remarks = 0;
    struct perf_lines lines = {.result = writer->result, .shows_totals = true};
    for (struct perf_line line; perf_lines_next(&lines, &line);) {
        if (line.event)
            values = MAX(values,
                         (int)columns_of(value_text(writer, line.event)) - room_after_id(writer, line.event));
        if (line.metric)
            widen(&labels, perf_metric_text(&writer->arena, line.metric).label);
        widen(&remarks, remarks_of(writer, line.row));
    }
    writer->metric_width = labels ? (int)strlen(" # ") + METRIC_VALUE_WIDTH + 1 + labels : 0;
    const int others = metric_start(writer) - writer->value_width + writer->metric_width + remarks;
    writer->value_width = MAX(values, MIN(VALUE_WIDTH, (int)writer->report->columns - others));
}

static void measure_columns(struct writer *writer)
{
    enum { NAME_WIDTH_MAX = 48 };
    writer->is_narrow = writer->report->columns && writer->report->columns < ROOMY_COLUMNS;
    writer->time_width = writer->is_narrow ? 9 : 16;
    writer->id_width = writer->is_narrow ? (int)strlen(heading_of(writer->result->division)) : ID_WIDTH;
    writer->value_width = VALUE_WIDTH;
    writer->unit_width = UNIT_WIDTH;
    writer->name_width = writer->is_narrow ? 0 : NAME_WIDTH;
    writer->metric_width = METRIC_WIDTH;
    writer->bar_width = BAR_WIDTH;
    vec_each (row, &writer->result->rows) {
        if (!perf_is_in_table(writer->result, row))
            continue;
        widen(&writer->id_width, escaped(writer, row->display.perf_id));
        if (row->key.cgroup)
            writer->cgroup_width =
                MAX(writer->cgroup_width, (int)columns_of(escaped(writer, row->key.cgroup)) + 1);
        if (row->key.kind == ROW_EVENT) {
            widen(&writer->unit_width, row->unit);
            widen(&writer->name_width, name_of(writer, row));
        } else if (writer->draws_bars && row->traits.topdown_level) {
            writer->name_width =
                MAX(writer->name_width, indent_of(row) + (int)strlen(perf_metric_name(&writer->arena, row)));
        }
    }
    writer->name_width = MIN(writer->name_width, NAME_WIDTH_MAX);
    if (writer->is_narrow)
        fit_columns(writer);
}

static void write_prefix(struct writer *writer, const struct row *row)
{
    const enum division division = writer->result->division;
    if (!isnan(writer->result->time))
        fprintf(writer->out, "%*s ", writer->time_width,
                number_fixed(writer->result->time, writer->is_narrow ? 3 : 9).text);
    if (division != BY_NOTHING) {
        const char *id = escaped(writer, row->display.perf_id);
        const int room = room_after_id(writer, row);
        const int lent = room ? MAX((int)columns_of(value_text(writer, row)) - writer->value_width, 0) : 0;
        fprintf(writer->out, "%s%*s ", id, columns_padding(id, writer->id_width - lent), "");
    }
    if (division_is_topology(division))
        fprintf(writer->out, "%4s ", number_fixed(row->display.places, 0).text);
}

static void write_prefix_heading(const struct writer *writer)
{
    const enum division division = writer->result->division;
    if (!isnan(writer->result->time))
        fprintf(writer->out, "#%*s ", writer->time_width - 1, "time");
    if (division != BY_NOTHING)
        fprintf(writer->out, "%-*s ", writer->id_width, heading_of(division));
    if (division_is_topology(division))
        fputs("cpus ", writer->out);
}

// Returns the spaces due before the next column; they are written only if something follows.
static int write_event(struct writer *writer, const struct perf_line *line)
{
    const struct row *event = line->event;
    int padding = writer->value_width + writer->unit_width + writer->name_width + 2;
    if (event) {
        const char *name = name_of(writer, event);
        fprintf(writer->out, "%*s %-*s %s", writer->value_width, value_text(writer, event),
                writer->unit_width, escaped(writer, event->unit), name);
        padding = columns_padding(name, writer->name_width);
    }
    if (!line->row->key.cgroup)
        return padding + writer->cgroup_width;
    const char *cgroup = escaped(writer, line->row->key.cgroup);
    fprintf(writer->out, "%*s %s", padding, "", cgroup);
    return columns_padding(cgroup, writer->cgroup_width - 1);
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
    fputs(alarm_colour(writer->report, metric->display.alarm), writer->out);
    const int written = fprintf(writer->out, "%*.*f%s", width - (int)strlen(text->suffix), text->decimals,
                                text->value, text->suffix);
    fputs(metric->display.alarm ? report_colour(writer->report, COLOUR_OFF) : "", writer->out);
    return written;
}

static int write_metric(struct writer *writer, const struct row *metric, int padding)
{
    if (!metric)
        return padding + writer->metric_width;
    const struct metric_text text = perf_metric_text(&writer->arena, metric);
    // It leaves its column for the spaces before it, rather than wrap.
    const int end =
        metric_start(writer) + (int)strlen(" # ") + METRIC_VALUE_WIDTH + 1 + (int)columns_of(text.label);
    const int moved = writer->is_narrow ? MIN(MAX(end - (int)writer->report->columns, 0), padding) : 0;
    fprintf(writer->out, "%*s # ", padding - moved, "");
    int written = write_metric_value(writer, metric, &text, METRIC_VALUE_WIDTH);
    written += fprintf(writer->out, " %s", escaped(writer, text.label));
    return MAX(writer->metric_width - written - (int)strlen(" # "), 0);
}

static void write_remarks(struct writer *writer, const struct row *row, int padding)
{
    const char *remarks = remarks_of(writer, row);
    fprintf(writer->out, "%*s%s\n", *remarks ? padding : 0, "", remarks);
}

static bool is_drawn_as_bar(const struct writer *writer, const struct perf_line *line)
{
    return writer->draws_bars && !line->event && line->metric->traits.topdown_level;
}

static void write_bar_line(struct writer *writer, const struct row *metric)
{
    const struct metric_text text = perf_metric_text(&writer->arena, metric);
    const int indent = indent_of(metric);
    write_metric_value(writer, metric, &text, writer->value_width);
    const char *name = escaped(writer, perf_metric_name(&writer->arena, metric));
    if (!status_has_value(metric->status)) {
        fprintf(writer->out, " %*s%s\n", writer->unit_width + 1 + indent, "", name);
        return;
    }
    const bool is_marked = writer->marks_alarms && metric->display.alarm == ALARM_HIGH;
    fprintf(writer->out, " %-*s %*s%-*s %s", writer->unit_width, is_marked ? "% *" : "%", indent, "",
            writer->name_width - indent, name, alarm_colour(writer->report, metric->display.alarm));
    text_write_bar(writer->report, metric->value / 100, writer->bar_width);
    fputs(report_colour(writer->report, COLOUR_OFF), writer->out);
    write_remarks(writer, metric, 0);
}

static void write_line(struct writer *writer, const struct perf_line *line)
{
    const int after_event = write_event(writer, line);
    const int after_metric = write_metric(writer, line->metric, after_event);
    write_remarks(writer, line->row, after_metric);
}

static void write_lines(struct writer *writer, bool with_heading)
{
    if (with_heading && !isnan(writer->result->time)) {
        write_prefix_heading(writer);
        fprintf(writer->out, "%*s %-*s events\n", writer->value_width, "counts", writer->unit_width, "unit");
    }
    struct perf_lines lines = {.result = writer->result, .shows_totals = true};
    for (struct perf_line line; perf_lines_next(&lines, &line);) {
        write_prefix(writer, line.row);
        if (is_drawn_as_bar(writer, &line))
            write_bar_line(writer, line.metric);
        else
            write_line(writer, &line);
    }
}

static void write_grid(struct writer *writer, bool with_heading)
{
    const struct metric_grid grid = perf_metric_grid(&writer->arena, writer->result, true);
    if (with_heading) {
        write_prefix_heading(writer);
        vec_each (heading, &grid.headings)
            fprintf(writer->out, "  %*s", COLUMN_WIDTH, escaped(writer, *heading));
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

static void fit_bars(struct writer *writer)
{
    enum { BAR_WIDTH_MIN = 5, SPACES = 3 };
    const int others =
        writer->value_width + writer->unit_width + writer->name_width + SPACES + (int)strlen("  (99.99%)");
    writer->bar_width = MIN(MAX((int)writer->report->columns - others, BAR_WIDTH_MIN), BAR_WIDTH);
}

static void write_tree(struct writer *writer, bool with_heading)
{
    const struct result *whole = writer->result;
    const struct topdown_tree tree =
        topdown_tree_of(&writer->arena, &whole->rows, writer->report->is_verbose);
    struct result shown = *whole;
    shown.rows = tree.rows;
    writer->result = &shown;
    writer->draws_bars = true;
    writer->marks_alarms = !writer->report->colour && topdown_is_deep(&whole->rows);
    measure_columns(writer);
    if (writer->report->columns)
        fit_bars(writer);
    write_lines(writer, with_heading);
    writer->result = whole;
    if (tree.closed && isnan(whole->time))
        fprintf(writer->out, "\n Branches under their thresholds are closed; -v shows their %zu figure%s.\n",
                tree.closed, tree.closed == 1 ? "" : "s");
}

static bool shows_tree(const struct report *report, const struct result *result)
{
    if (report->metric_only)
        return report->grid_is_implied && topdown_is_deep(&result->rows);
    return report->is_topdown && (report->is_terminal || topdown_is_deep(&result->rows));
}

// One line stands for all the rows of a core type that hardly ran.
static void write_marginal_types(struct writer *writer)
{
    struct map seen = {0};
    vec_each (row, &writer->result->rows) {
        if (!row->display.is_marginal || !map_add_string(&writer->arena, &seen, row->key.scope))
            continue;
        fprintf(writer->out,
                "\n %s had under 1%% of the time. Totals include it, and -x or -j shows its rows.\n",
                escaped(writer, row->key.scope));
    }
}

void text_write_rows(const struct report *report, const struct result *result)
{
    struct writer writer = {
        .out = report->out, .report = report, .result = result, .draws_bars = report->is_terminal};
    const bool is_interval = !isnan(result->time);
    if (is_interval && report->clear_screen)
        fputs("\033[H\033[2J", report->out);
    struct result brief = *result;
    if (report->is_terminal && !report->metric_only && (is_interval || result->division != BY_NOTHING)) {
        const bool was_said = is_interval && report->results && !report->clear_screen;
        brief.rows = unavailable_once(&writer.arena, &result->rows, was_said);
        writer.result = &brief;
    }
    measure_columns(&writer);
    const bool with_heading = !is_interval || report->clear_screen || report->has_new_columns ||
                              report->results % INTERVALS_PER_HEADER == 0;
    if (shows_tree(report, result))
        write_tree(&writer, with_heading);
    else if (report->metric_only)
        write_grid(&writer, with_heading);
    else
        write_lines(&writer, with_heading);
    write_marginal_types(&writer);
    // A whole result has it among its notes.
    if (is_interval && result->omission)
        fprintf(report->out, "# %s\n", result->omission);
    arena_free(&writer.arena);
}
