// --format=json: the stored form of result/stored.h, and in a comparison the changes, limits and verdict
// after it.
#include <math.h>

#include "report/findings.h"
#include "report/flatten.h"
#include "report/functions.h"
#include "report/history.h"
#include "report/report.h"
#include "result/stored_suite.h"

static void write_members(struct json_writer *json, const struct report *report, const struct result *result)
{
    struct arena scratch = {0};
    struct result shown = *result;
    shown.is_endless = report->is_endless;
    shown.continues = report->results > 0;
    if (report->metric_only) {
        shown.rows = (row_vec){0};
        vec_each (row, &result->rows)
            if (row->key.kind != ROW_EVENT)
                vec_push(&scratch, &shown.rows, *row);
    }
    stored_write_members(json, &shown);
    arena_free(&scratch);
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
    json_put_string(json, "context", figure->row->key.context);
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
    json_put_string(json, "warning", finding_warning(arena, finding));
    json_close(json, '}');
}

static void write_judged(struct json_writer *json, const struct report *report,
                         const struct comparison *comparison)
{
    struct arena scratch = {0};
    const struct result flat = flatten_comparison(&scratch, comparison, false);
    write_members(json, report, &flat);
    json_open(json, "changes", '[');
    for (size_t side = 1; side < comparison->sides.count; side++)
        vec_each (figure, &comparison->figures)
            if (!figure->sides[side].obstacle)
                write_change(json, figure, comparison->sides.items, side);
    json_close(json, ']');
    functions_write_json(json, comparison);
    history_write_json(json, comparison);
    json_open(json, "limits", '[');
    vec_each (finding, &comparison->findings)
        write_finding(json, &scratch, comparison, finding);
    json_close(json, ']');
    json_put_string(json, "verdict",
                    comparison->findings.count || flat.failure ? verdict_name(comparison->verdict) : NULL);
    arena_free(&scratch);
}

static void write_comparison(const struct report *report, const struct comparison *comparison)
{
    struct json_writer json = {.out = report->out, .broken_levels = 2};
    json_open(&json, NULL, '{');
    write_judged(&json, report, comparison);
    json_close(&json, '}');
}

static void write_entry(struct json_writer *json, const struct report *report,
                        const struct suite_entry *entry)
{
    json_open(json, NULL, '{');
    json_put_string(json, "standing", standing_name(entry->standing));
    json_put_string(json, "reason", entry->reason);
    if (entry->comparison.sides.count) {
        write_judged(json, report, &entry->comparison);
    } else {
        json_put_string(json, "name", entry->name);
        json_put_string(json, "verdict",
                        entry->verdict == VERDICT_PASS ? NULL : verdict_name(entry->verdict));
    }
    json_close(json, '}');
}

static void write_suite(const struct report *report, const struct suite_verdict *suite)
{
    struct json_writer json = {.out = report->out, .broken_levels = 4};
    stored_suite_begin(&json, suite->name);
    json_put_string(&json, "baseline", suite->baseline);
    json_put_string(&json, "verdict", suite->has_verdict ? verdict_name(suite->verdict) : NULL);
    json_put_string(&json, "failure", suite->failure);
    json_put_strings(&json, "notes", &suite->notes);
    json_open(&json, "benchmarks", '[');
    vec_each (entry, &suite->entries)
        write_entry(&json, report, entry);
    json_close(&json, ']');
    json_close(&json, '}');
}

const struct layout layout_json = {
    .name = "json",
    .write = write_json,
    .write_comparison = write_comparison,
    .write_suite = write_suite,
    .has_notes = true,
    .can_stream = true,
    .needs_machine = true,
};
