// -j: an object on each line.
#include <math.h>

#include "base/text.h"
#include "report/escape.h"
#include "report/perf_lines.h"
#include "report/report.h"

struct writer {
    FILE *out;
    const struct result *result;
    struct arena arena;
    bool has_cgroups;
    const char *before_key;
};

static void key(struct writer *writer, const char *name)
{
    fputs_unlocked(writer->before_key, writer->out);
    escape_json(writer->out, name);
    fputs_unlocked(" : ", writer->out);
    writer->before_key = ", ";
}

static void string(struct writer *writer, const char *name, const char *value)
{
    key(writer, name);
    escape_json(writer->out, value);
}

static void number(struct writer *writer, const char *name, double value, int decimals)
{
    key(writer, name);
    fputs_unlocked(number_fixed(isnan(value) ? 0 : value, decimals).text, writer->out);
}

static void begin(struct writer *writer, const struct row *row)
{
    const struct aggregation *aggregation = &writer->result->aggregation;
    fputc_unlocked('{', writer->out);
    writer->before_key = "";
    if (!isnan(writer->result->time))
        number(writer, "interval", writer->result->time, 9);
    if (!row || aggregation->mode == AGGREGATE_ALL)
        return;
    if (aggregation->mode != AGGREGATE_CPU)
        string(writer, perf_unit_name(aggregation), row->unit_id);
    else if (text_starts_with(row->unit_id, "CPU"))
        string(writer, "cpu", row->unit_id + sizeof "CPU" - 1);
    else
        string(writer, "core", row->unit_id);
    if (aggregation->mode == AGGREGATE_TOPOLOGY)
        number(writer, "aggregate-number", row->places, 0);
}

static void write_event(struct writer *writer, const struct row *event)
{
    string(writer, "counter-value",
           status_has_value(event->status) ? number_fixed(event->value, 6).text
                                           : perf_status_text(event->status));
    string(writer, "unit", event->status == STATUS_SIMULATED ? "simulated" : event->unit);
    string(writer, "event", event->perf_name);
    if (writer->has_cgroups)
        string(writer, "cgroup", event->cgroup ? event->cgroup : "");
    if (writer->result->runs > 1)
        number(writer, "variance", event->noise_percent, 2);
    number(writer, "event-runtime", event->run_time, 0);
    number(writer, "pcnt-running", perf_running_percent(event), 2);
}

static void write_line(struct writer *writer, const struct perf_line *line)
{
    begin(writer, line->row);
    if (line->event)
        write_event(writer, line->event);
    else if (line->row->cgroup)
        string(writer, "cgroup", line->row->cgroup);
    // With no metric perf writes a zero, and a unit that says so.
    const struct metric_text text =
        line->metric ? perf_metric_text(&writer->arena, line->metric)
                     : (struct metric_text){.label = status_has_value(line->row->status) ? "(null)" : ""};
    string(writer, "metric-value", number_fixed(text.value, 6).text);
    string(writer, "metric-unit", text.label);
    fputs_unlocked("}\n", writer->out);
}

static void write_function(struct writer *writer, const struct row *row)
{
    begin(writer, NULL);
    string(writer, "function", row->perf_name);
    string(writer, "file", row->function->file);
    string(writer, "context", row->context);
    number(writer, "samples", (double)row->function->samples, 0);
    number(writer, "share", row->value, 2);
    if (!isnan(row->function->latency))
        number(writer, "latency", row->function->latency, 1);
    fputs("}\n", writer->out);
}

static void write_grid(struct writer *writer)
{
    const struct metric_grid grid = perf_metric_grid(&writer->arena, writer->result, false);
    for (size_t unit = 0; unit < grid.units.count; unit++) {
        begin(writer, grid.units.items[unit]);
        for (size_t column = 0; column < grid.headings.count; column++) {
            const struct row *metric = grid.cells[unit * grid.headings.count + column];
            const struct metric_text text =
                metric ? perf_metric_text(&writer->arena, metric) : (struct metric_text){.value = NAN};
            string(writer, grid.headings.items[column], number_fixed(text.value, text.decimals).text);
        }
        if (!grid.headings.count)
            string(writer, "metric-value", "none");
        fputs("}\n", writer->out);
    }
}

static void write_perf_json(const struct report *report, const struct result *result)
{
    struct writer writer = {.out = report->out, .result = result, .has_cgroups = perf_has_cgroups(result)};
    struct perf_lines lines = {.result = result};
    if (report->metric_only)
        write_grid(&writer);
    for (struct perf_line line; !report->metric_only && perf_lines_next(&lines, &line);)
        write_line(&writer, &line);
    vec_each (row, &result->rows)
        if (row->kind == ROW_FUNCTION)
            write_function(&writer, row);
    arena_free(&writer.arena);
}

const struct layout layout_perf_json = {
    .name = "-j", .write = write_perf_json, .is_perf = true, .can_stream = true};
