// --format=github-benchmark and --format=bencher, for services that chart figures over commits.
#include <math.h>

#include "base/json_file.h"
#include "base/json_writer.h"
#include "base/map.h"
#include "base/text.h"
#include "base/utf8.h"
#include "report/flatten.h"
#include "report/report.h"

// Its totals would be charted as a drop.
static bool is_partial_job(const struct result *result)
{
    return result->merged && result->failure;
}

// The names that a run itself writes stay as they were released.
static bool names_rank(const struct result *result)
{
    return result->is_stored && result->rank.is_known;
}

static bool is_charted(const struct report *report, const struct result *result, const struct row *row)
{
    // A task's id, which would be in its series' name, is another in each job.
    if (result->has_total && !text_equal(row->display.perf_id, ROW_ALL))
        return false;
    // Of a merged result, only the totals: they alone have a spread.
    if (is_partial_job(result) || (result->merged && !row->spread))
        return false;
    return status_has_value(row->status) && row->key.kind != ROW_FUNCTION &&
           !(report->metric_only && row->key.kind == ROW_EVENT);
}

// A chart must not join simulated counts to real ones, so they go by another name.
static const char *name_of(struct arena *arena, const struct row *row)
{
    const char *label = row_label(arena, &row->key);
    return row->status == STATUS_SIMULATED ? arena_printf(arena, "%s (simulated)", label) : label;
}

static const char *unit_of(const struct row *row)
{
    if (*row->unit)
        return row->unit;
    return row->key.kind == ROW_EVENT ? "count" : "ratio";
}

// Half the width of the mean's 95% interval; NAN after one run.
static double margin_of(const struct row *row)
{
    if (row->samples.count < 2)
        return NAN;
    return statistics_t_critical(STATISTICS_ALPHA, (double)row->samples.count - 1) * fabs(row->value) *
           row->noise_percent / 100;
}

static void copy_value(struct json_writer *json, const char *key,
                       json_t *value) // NOLINT(misc-no-recursion): jansson bounds the depth
{
    if (json_is_object(value)) {
        json_open(json, key, '{');
        for (void *at = json_object_iter(value); at; at = json_object_iter_next(value, at))
            copy_value(json, json_object_iter_key(at), json_object_iter_value(at));
        json_close(json, '}');
    } else if (json_is_array(value)) {
        json_open(json, key, '[');
        for (size_t i = 0; i < json_array_size(value); i++)
            copy_value(json, NULL, json_array_get(value, i));
        json_close(json, ']');
    } else if (json_is_boolean(value)) {
        json_put_bool(json, key, json_is_true(value));
    } else if (json_is_number(value)) {
        json_put_lossless(json, key, json_number_value(value));
    } else {
        json_put_string(json, key, json_string_value(value));
    }
}

static const char *benchmark_name(struct arena *arena, const struct result *result)
{
    const char *name = result->name;
    if (!name)
        name = result->command.count ? text_join(arena, &result->command, " ", SIZE_MAX) : result->title;
    return names_rank(result) ? result_with_rank(arena, result, name) : name;
}

// The action has one direction for a whole file. A rate or a ratio that came unasked would make a speed-up
// alert.
static bool is_for_github(const struct report *report, const struct result *result, const struct row *row)
{
    if (!is_charted(report, result, row) || (row->traits.better == PREFER_HIGHER && row->value <= 0))
        return false;
    return row->key.kind == ROW_EVENT || row->origin == ROW_REQUESTED ||
           (report->metric_only && row->traits.better != PREFER_NEITHER);
}

// Returns the entry's name. A figure of which more is better is turned over.
static const char *write_entry(struct json_writer *json, struct arena *arena, const struct result *result,
                               const struct row *row, const char *prefix)
{
    const bool is_inverted = row->traits.better == PREFER_HIGHER;
    const char *over = is_inverted ? "1/" : "";
    const char *name = arena_printf(arena, "%s%s%s", prefix, over, name_of(arena, row));
    const double margin = margin_of(row) / (is_inverted ? row->value * row->value : 1);
    json_open(json, NULL, '{');
    json_put_string(json, "name", name);
    json_put_string(json, "unit", arena_printf(arena, "%s%s", *row->unit ? over : "", unit_of(row)));
    json_put_number(json, "value", is_inverted ? 1 / row->value : row->value);
    json_put_string(json, "range", isnan(margin) ? "" : arena_printf(arena, "± %.4g", margin));
    json_put_string(json, "extra",
                    arena_printf(arena, "%s; context: %s; runs: %zu; %s", status_names[row->status],
                                 row->key.context, result->runs,
                                 text_join(arena, &result->command, " ", SIZE_MAX)));
    json_close(json, '}');
    return name;
}

static void write_github_document(const struct report *report, const result_vec *results)
{
    struct arena scratch = {0};
    struct json_writer json = {.out = report->out, .broken_levels = 1};
    struct map written = {0};
    json_open(&json, NULL, '[');
    vec_each (result, results) {
        // The rows of --compare have their command in their label already.
        const bool has_prefix =
            result->division != BY_COMMAND && (result->name || report->merges || names_rank(result));
        const char *prefix =
            has_prefix ? arena_printf(&scratch, "%s: ", benchmark_name(&scratch, result)) : "";
        vec_each (row, &result->rows)
            if (is_for_github(report, result, row))
                map_intern_string(&scratch, &written,
                                  utf8_repair(&scratch, write_entry(&json, &scratch, result, row, prefix)),
                                  0);
    }
    for (size_t i = 0; i < json_array_size(report->earlier); i++) {
        json_t *entry = json_array_get(report->earlier, i);
        if (map_find_string(&written, json_member_string(entry, "name")) == NO_INDEX)
            copy_value(&json, NULL, entry);
    }
    json_close(&json, ']');
    arena_free(&scratch);
}

static void write_github_benchmark(const struct report *report, const struct result *result)
{
    struct result only = *result;
    write_github_document(report, &(result_vec){.items = &only, .count = 1});
}

static bool is_github_document(const json_t *document)
{
    for (size_t i = 0; i < json_array_size(document); i++)
        if (!json_member_string(json_array_get(document, i), "name"))
            return false;
    return json_is_array(document);
}

static void write_measures(struct json_writer *json, const struct report *report, const struct result *result)
{
    struct arena scratch = {0};
    struct map seen = {0};
    json_open(json, "measures", '{');
    vec_each (row, &result->rows) {
        if (!is_charted(report, result, row))
            continue;
        // An object holds each name once.
        if (!map_add_string(&scratch, &seen, utf8_repair(&scratch, name_of(&scratch, row))))
            continue;
        const double margin = margin_of(row);
        json_open(json, name_of(&scratch, row), '{');
        json_put_number(json, "value", row->value);
        if (!isnan(margin)) {
            json_put_number(json, "lower_value", row->value - margin);
            json_put_number(json, "upper_value", row->value + margin);
        }
        json_close(json, '}');
    }
    json_close(json, '}');
    arena_free(&scratch);
}

// Version 1 of Bencher's metric format gives a benchmark an entry for each set of parameters.
static void write_benchmark(struct json_writer *json, const struct report *report,
                            const struct result *result, const char *name)
{
    json_open(json, name, '[');
    json_open(json, NULL, '{');
    write_measures(json, report, result);
    json_close(json, '}');
    json_close(json, ']');
}

static void write_bencher_document(const struct report *report, const result_vec *results)
{
    struct arena scratch = {0};
    struct json_writer json = {.out = report->out, .broken_levels = 4};
    json_open(&json, NULL, '{');
    struct map written = {0};
    vec_each (result, results) {
        if (is_partial_job(result))
            continue;
        const char *name = benchmark_name(&scratch, result);
        write_benchmark(&json, report, result, name);
        map_intern_string(&scratch, &written, utf8_repair(&scratch, name), 0);
    }
    for (void *at = json_object_iter(report->earlier); at; at = json_object_iter_next(report->earlier, at))
        if (map_find_string(&written, json_object_iter_key(at)) == NO_INDEX)
            copy_value(&json, json_object_iter_key(at), json_object_iter_value(at));
    json_close(&json, '}');
    arena_free(&scratch);
}

static void write_bencher(const struct report *report, const struct result *result)
{
    struct arena scratch = {0};
    result_vec parts = {0};
    const bool has_several = result->division == BY_COMMAND;
    for (size_t i = 0; i < (has_several ? result->command.count : 1); i++)
        vec_push(&scratch, &parts, has_several ? result_of_command(&scratch, result, i) : *result);
    write_bencher_document(report, &parts);
    arena_free(&scratch);
}

static bool is_bencher_document(const json_t *document)
{
    json_t *object = (json_t *)document; // jansson's iterators take no const
    for (void *at = json_object_iter(object); at; at = json_object_iter_next(object, at))
        if (!json_is_array(json_object_iter_value(at)))
            return false;
    return json_is_object(document);
}

static void compare_for_github(const struct report *report, const struct comparison *comparison)
{
    struct arena scratch = {0};
    const struct result flat = flatten_comparison(&scratch, comparison, false);
    write_github_benchmark(report, &flat);
    arena_free(&scratch);
}

static void compare_for_bencher(const struct report *report, const struct comparison *comparison)
{
    struct arena scratch = {0};
    const struct result flat = flatten_comparison(&scratch, comparison, false);
    write_bencher(report, comparison->paired ? &flat : vec_last(&comparison->sides)->result);
    arena_free(&scratch);
}

static void write_suite(const struct report *report, const struct suite_verdict *suite)
{
    struct arena scratch = {0};
    result_vec results = {0};
    vec_each (entry, &suite->entries)
        if (entry->comparison.sides.count)
            vec_push(&scratch, &results, *vec_last(&entry->comparison.sides)->result);
    (report->layout == &layout_bencher ? write_bencher_document : write_github_document)(report, &results);
    arena_free(&scratch);
}

const struct layout layout_github_benchmark = {
    .name = "github-benchmark",
    .write = write_github_benchmark,
    .write_comparison = compare_for_github,
    .write_suite = write_suite,
    .can_merge = is_github_document,
    .omits_tasks = true,
};
const struct layout layout_bencher = {
    .name = "bencher",
    .write = write_bencher,
    .write_comparison = compare_for_bencher,
    .write_suite = write_suite,
    .can_merge = is_bencher_document,
    .omits_tasks = true,
};
