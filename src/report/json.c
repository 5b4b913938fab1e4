// --format=json, which is also what --save writes and result/stored.c reads.
#include <math.h>

#include "report/columns.h"
#include "report/findings.h"
#include "report/flatten.h"
#include "report/json_writer.h"
#include "report/report.h"
#include "result/stored.h"

static void write_row(struct json_writer *json, const struct result *result, const struct row *row)
{
    const struct cells cells = cells_of(result, row);
    json_open(json, NULL, '{');
    for (const struct cell *cell = cells.at; cell < cells.at + COLUMNS; cell++) {
        if (cell->is_number)
            json_put_number(json, cell->column, cell->number);
        else
            json_put_string(json, cell->column, cell->text);
    }
    if (row->function) {
        json_put_string(json, "file", row->function->file);
        json_put_number(json, "hits", (double)row->function->samples);
        json_put_number(json, "latency", row->function->latency);
    }
    const double_vec samples = row_samples(row);
    json_open(json, "samples", '[');
    vec_each (sample, &samples)
        json_put_number(json, NULL, *sample);
    json_close(json, ']');
    json_close(json, '}');
}

static void write_machine(struct json_writer *json, const struct machine_facts *machine)
{
    json_open(json, "machine", '{');
    json_put_string(json, "architecture", machine->architecture);
    json_put_string(json, "kernel", machine->kernel);
    json_put_string(json, "cpu_model", machine->cpu_model);
    json_put_string(json, "cpu_id", machine->cpu_id);
    json_put_number(json, "cpus", (double)machine->cpus);
    json_put_string(json, "simulator", machine->simulator);
    json_close(json, '}');
}

static void write_members(struct json_writer *json, const struct report *report, const struct result *result)
{
    json_put_number(json, "version", STORED_VERSION);
    json_put_strings(json, "command", &result->command);
    json_open(json, "request", '{');
    json_put_strings(json, "options", &result->options);
    json_put_strings(json, "events", &result->named);
    json_put_string(json, "coverage", result->coverage);
    json_put_string(json, "within", result->within);
    json_close(json, '}');
    write_machine(json, &result->machine);
    json_put_strings(json, "notes", result->notes);
    if (result->profile) {
        json_open(json, "profile", '{');
        json_put_string(json, "event", result->profile->event);
        json_put_number(json, "hits", (double)result->profile->samples);
        json_put_number(json, "precision", result->profile->precision);
        json_close(json, '}');
    }
    json_open(json, "rows", '[');
    vec_each (row, &result->rows)
        if (!report->metric_only || row->kind != ROW_EVENT)
            write_row(json, result, row);
    json_close(json, ']');
}

static void write_json(const struct report *report, const struct result *result)
{
    const bool is_one_of_many = !isnan(result->time) || report->results || report->is_endless;
    struct json_writer json = {.out = report->out, .broken_levels = is_one_of_many ? 0 : 2};
    json_open(&json, NULL, '{');
    write_members(&json, report, result);
    json_close(&json, '}');
}

static void write_interval(struct json_writer *json, const char *key, struct interval interval)
{
    json_put_number(json, key, interval.centre);
    json_put_number(json, "low", interval.low);
    json_put_number(json, "high", interval.high);
}

static void write_change(struct json_writer *json, const struct compared_figure *figure,
                         const struct side *sides, size_t side)
{
    const struct measure *measure = &figure->sides[side];
    json_open(json, NULL, '{');
    json_put_string(json, "side", sides[side].name);
    json_put_string(json, "name", figure->label);
    json_put_string(json, "context", figure->row->context);
    json_put_number(json, "base_centre", figure->sides[0].summary.centre);
    json_put_number(json, "base_spread", figure->sides[0].summary.spread);
    json_put_number(json, "centre", measure->summary.centre);
    json_put_number(json, "spread", measure->summary.spread);
    write_interval(json, "change_percent", measure->change);
    json_put_string(json, "direction", direction_name(measure->direction));
    json_close(json, '}');
}

static void write_finding(struct json_writer *json, struct arena *arena, const struct comparison *comparison,
                          const struct finding *finding)
{
    json_open(json, NULL, '{');
    json_put_string(json, "side", comparison->sides.items[finding->side].name);
    json_put_string(json, "name", finding->figure ? finding->figure->label : finding->limit->name);
    json_put_string(json, finding->limit->is_max ? "max" : "min", finding->limit->bound_text);
    write_interval(json, "value", finding->obstacle ? (struct interval){NAN, NAN, NAN} : finding->interval);
    json_put_string(json, "verdict", verdict_name(finding->verdict));
    json_put_string(json, "message", finding_sentence(arena, comparison, finding));
    json_close(json, '}');
}

static void write_comparison(const struct report *report, const struct comparison *comparison)
{
    struct arena scratch = {0};
    struct json_writer json = {.out = report->out, .broken_levels = 2};
    const struct result flat = flatten_comparison(&scratch, comparison, false);
    json_open(&json, NULL, '{');
    write_members(&json, report, &flat);
    json_open(&json, "changes", '[');
    for (size_t side = 1; side < comparison->sides.count; side++)
        vec_each (figure, &comparison->figures)
            if (!figure->sides[side].obstacle)
                write_change(&json, figure, comparison->sides.items, side);
    json_close(&json, ']');
    json_open(&json, "limits", '[');
    vec_each (finding, &comparison->findings)
        write_finding(&json, &scratch, comparison, finding);
    json_close(&json, ']');
    json_put_string(&json, "verdict", comparison->findings.count ? verdict_name(comparison->verdict) : NULL);
    json_close(&json, '}');
    arena_free(&scratch);
}

const struct layout layout_json = {
    .name = "json",
    .write = write_json,
    .write_comparison = write_comparison,
    .has_notes = true,
    .can_stream = true,
    .needs_machine = true,
};
