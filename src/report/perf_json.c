// -j: an object on each line.
#include <math.h>
#include <string.h>

#include "base/json_writer.h"
#include "base/map.h"
#include "base/text.h"
#include "base/utf8.h"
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
    json_write_string(writer->out, name);
    fputs_unlocked(" : ", writer->out);
    writer->before_key = ", ";
}

static void string(struct writer *writer, const char *name, const char *value)
{
    key(writer, name);
    json_write_string(writer->out, value);
}

// What a stored result does not know is null.
static void number(struct writer *writer, const char *name, double value, int decimals)
{
    key(writer, name);
    fputs_unlocked(isnan(value) ? "null" : number_fixed(value, decimals).text, writer->out);
}

static void begin(struct writer *writer, const struct row *row)
{
    const enum division division = writer->result->division;
    fputc_unlocked('{', writer->out);
    writer->before_key = "";
    if (!isnan(writer->result->time))
        number(writer, "interval", writer->result->time, 9);
    if (!row || division == BY_NOTHING)
        return;
    // Among CPUs, perf gives the bare number, and for a percore event the core's id.
    const char *id = row->display.perf_id;
    if (division != BY_CPU)
        string(writer, division_names[division], id);
    else if (text_starts_with(id, "CPU"))
        string(writer, "cpu", id + strlen("CPU"));
    else
        string(writer, "core", id);
    if (division_is_topology(division))
        number(writer, "aggregate-number", row->display.places, 0);
}

static void write_event(struct writer *writer, const struct row *event)
{
    string(writer, "counter-value",
           status_has_value(event->status) ? number_fixed(event->value, 6).text
                                           : perf_status_text(event->status));
    string(writer, "unit", perf_unit_text(event));
    string(writer, "event", event->display.perf_name);
    if (writer->has_cgroups)
        string(writer, "cgroup", event->key.cgroup ? event->key.cgroup : "");
    if (writer->result->runs > 1)
        number(writer, "variance", isnan(event->noise_percent) ? 0 : event->noise_percent, 2);
    number(writer, "event-runtime", event->display.run_time, 0);
    number(writer, "pcnt-running", perf_running_percent(event), 2);
}

static void write_line(struct writer *writer, const struct perf_line *line)
{
    begin(writer, line->row);
    if (line->event)
        write_event(writer, line->event);
    else if (line->row->key.cgroup)
        string(writer, "cgroup", line->row->key.cgroup);
    // With no metric perf writes a zero, and a unit that says so.
    struct metric_text text = {.label = status_has_value(line->row->status) ? "(null)" : ""};
    if (line->metric)
        text = perf_metric_text(&writer->arena, line->metric);
    string(writer, "metric-value", number_fixed(text.value, 6).text);
    string(writer, "metric-unit", text.label);
    fputs_unlocked("}\n", writer->out);
}

static void write_function(struct writer *writer, const struct row *row)
{
    begin(writer, NULL);
    string(writer, "function", row->display.perf_name);
    string(writer, "file", row->key.file);
    string(writer, "context", row->key.context);
    if (row->status == STATUS_SIMULATED) {
        number(writer, "count", (double)row->hits, 0);
        string(writer, "unit", perf_unit_text(row));
    } else {
        number(writer, "samples", (double)row->hits, 0);
    }
    number(writer, "share", row->value, 2);
    if (!isnan(row->latency))
        number(writer, "latency", row->latency, 1);
    fputs("}\n", writer->out);
}

// Headings hold the user's names, so one may equal a key of begin(), or another once it is valid UTF-8.
static string_vec keys_of_grid(struct writer *writer, const string_vec *headings)
{
    struct arena *arena = &writer->arena;
    const enum division division = writer->result->division;
    struct map taken = {0};
    if (!isnan(writer->result->time))
        map_intern_string(arena, &taken, "interval", 0);
    if (division != BY_NOTHING)
        map_intern_string(arena, &taken, division_names[division], 0);
    if (division == BY_CPU)
        map_intern_string(arena, &taken, "core", 0);
    if (division_is_topology(division))
        map_intern_string(arena, &taken, "aggregate-number", 0);
    string_vec keys = {0};
    vec_each (heading, headings) {
        const char *const wanted = utf8_repair(arena, *heading), *name = wanted;
        for (size_t number = 2; map_find_string(&taken, name) != NO_INDEX; number++)
            name = arena_printf(arena, "%s #%zu", wanted, number);
        map_intern_string(arena, &taken, name, 0);
        vec_push(arena, &keys, name);
    }
    return keys;
}

static void write_grid(struct writer *writer)
{
    const struct metric_grid grid = perf_metric_grid(&writer->arena, writer->result, false);
    const string_vec keys = keys_of_grid(writer, &grid.headings);
    for (size_t unit = 0; unit < grid.units.count; unit++) {
        begin(writer, grid.units.items[unit]);
        for (size_t column = 0; column < keys.count; column++) {
            const struct row *metric = grid.cells[unit * grid.headings.count + column];
            const struct metric_text text =
                metric ? perf_metric_text(&writer->arena, metric) : (struct metric_text){.value = NAN};
            string(writer, keys.items[column], number_fixed(text.value, text.decimals).text);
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
        if (row->key.kind == ROW_FUNCTION)
            write_function(&writer, row);
    arena_free(&writer.arena);
}

const struct layout layout_perf_json = {
    .name = "-j", .write = write_perf_json, .is_perf = true, .can_stream = true};
