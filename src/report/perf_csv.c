// -x SEP: perf's fields, with a line for each event or further metric.
#include <math.h>

#include "report/escape.h"
#include "report/perf_lines.h"
#include "report/report.h"

struct writer {
    FILE *out;
    const char *separator;
    const struct report *report;
    const struct result *result;
    struct arena arena;
    bool has_cgroups;
};

static void field(const struct writer *writer, const char *value)
{
    escape_csv_field(writer->out, value, writer->separator);
    fputs_unlocked(writer->separator, writer->out);
}

static void text_field(const struct writer *writer, const char *text)
{
    escape_csv_text(writer->out, text, writer->separator);
    fputs_unlocked(writer->separator, writer->out);
}

static void empty_fields(const struct writer *writer, int count)
{
    for (int i = 0; i < count; i++)
        field(writer, "");
}

static void write_prefix(const struct writer *writer, const struct row *row)
{
    const struct result *result = writer->result;
    if (!isnan(result->time))
        field(writer, number_fixed(result->time, 9).text);
    else if (result->is_summary && !writer->report->bare_summary)
        field(writer, "summary");
    if (result->division != BY_NOTHING)
        text_field(writer, row->display.perf_id);
    if (division_is_topology(result->division))
        field(writer, number_fixed(row->display.places, 0).text);
}

// Without an event the fields are there but empty, so that the columns line up.
static void write_event(struct writer *writer, const struct row *event, const char *cgroup)
{
    const bool has_noise = writer->result->runs > 1;
    if (event) {
        const int decimals = event->display.is_fractional ? 2 : 0;
        field(writer, status_has_value(event->status) ? number_fixed(event->value, decimals).text
                                                      : perf_status_text(event->status));
        text_field(writer, perf_unit_text(event));
        text_field(writer, event->display.perf_name);
    } else {
        empty_fields(writer, 3);
    }
    if (writer->has_cgroups)
        text_field(writer, cgroup ? cgroup : "");
    if (!event) {
        empty_fields(writer, has_noise ? 3 : 2);
        return;
    }
    if (has_noise)
        field(writer,
              arena_printf(&writer->arena, "%.2f%%", isnan(event->noise_percent) ? 0 : event->noise_percent));
    field(writer, number_fixed(event->display.run_time, 0).text);
    field(writer, number_fixed(perf_running_percent(event), 2).text);
}

static void write_metric(struct writer *writer, const struct row *metric)
{
    const struct metric_text text =
        metric ? perf_metric_text(&writer->arena, metric) : (struct metric_text){NAN, 0, "", ""};
    field(writer, number_fixed(text.value, text.decimals).text);
    escape_csv_text(writer->out, text.label, writer->separator);
    fputc_unlocked('\n', writer->out);
}

static void write_function(struct writer *writer, const struct row *row)
{
    struct row as_event = *row;
    as_event.value = (double)row->hits;
    as_event.unit = "samples";
    as_event.display.places = 0; // perf's column of counters has no meaning for a function
    write_prefix(writer, &as_event);
    write_event(writer, &as_event, NULL);
    field(writer, number_fixed(row->value, 2).text);
    escape_csv_text(writer->out,
                    arena_printf(&writer->arena, "%% in %s (%s)", row->key.file, row->key.context),
                    writer->separator);
    fputc('\n', writer->out);
}

static void write_grid(struct writer *writer)
{
    const struct result *result = writer->result;
    const struct metric_grid grid = perf_metric_grid(&writer->arena, result, false);
    if (!writer->report->results || writer->report->has_new_columns) {
        if (!isnan(result->time))
            field(writer, "time");
        if (result->division != BY_NOTHING)
            field(writer, division_names[result->division]);
        if (division_is_topology(result->division))
            field(writer, "cpus");
        vec_each (heading, &grid.headings)
            text_field(writer, *heading);
        fputc('\n', writer->out);
    }
    for (size_t unit = 0; unit < grid.units.count; unit++) {
        write_prefix(writer, grid.units.items[unit]);
        for (size_t column = 0; column < grid.headings.count; column++) {
            const struct row *metric = grid.cells[unit * grid.headings.count + column];
            const struct metric_text text =
                metric ? perf_metric_text(&writer->arena, metric) : (struct metric_text){.value = NAN};
            field(writer, number_fixed(text.value, text.decimals).text);
        }
        fputc('\n', writer->out);
    }
}

static void write_perf_csv(const struct report *report, const struct result *result)
{
    struct writer writer = {report->out, report->separator, report, result, {0}, perf_has_cgroups(result)};
    struct perf_lines lines = {.result = result};
    if (report->metric_only)
        write_grid(&writer);
    for (struct perf_line line; !report->metric_only && perf_lines_next(&lines, &line);) {
        write_prefix(&writer, line.row);
        write_event(&writer, line.event, line.row->key.cgroup);
        write_metric(&writer, line.metric);
    }
    vec_each (row, &result->rows)
        if (row->key.kind == ROW_FUNCTION)
            write_function(&writer, row);
    arena_free(&writer.arena);
}

const struct layout layout_perf_csv = {
    .name = "-x", .write = write_perf_csv, .is_perf = true, .can_stream = true};
