// --format=github-benchmark and --format=bencher, for services that chart figures over commits.
#include <math.h>

#include "base/json_writer.h"
#include "base/map.h"
#include "base/text.h"
#include "base/utf8.h"
#include "report/flatten.h"
#include "report/report.h"

static bool is_charted(const struct report *report, const struct row *row)
{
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

static void write_github_benchmark(const struct report *report, const struct result *result)
{
    struct arena scratch = {0};
    struct json_writer json = {.out = report->out, .broken_levels = 1};
    const char *command = text_join(&scratch, &result->command, " ", SIZE_MAX);
    json_open(&json, NULL, '[');
    vec_each (row, &result->rows) {
        if (!is_charted(report, row))
            continue;
        const double margin = margin_of(row);
        json_open(&json, NULL, '{');
        json_put_string(&json, "name", name_of(&scratch, row));
        json_put_string(&json, "unit", unit_of(row));
        json_put_number(&json, "value", row->value);
        json_put_string(&json, "range", isnan(margin) ? "" : arena_printf(&scratch, "± %.4g", margin));
        json_put_string(&json, "extra",
                        arena_printf(&scratch, "%s; context: %s; runs: %zu; %s", status_names[row->status],
                                     row->key.context, result->runs, command));
        json_close(&json, '}');
    }
    json_close(&json, ']');
    arena_free(&scratch);
}

static void write_benchmark(struct json_writer *json, const struct report *report,
                            const struct result *result, const char *name)
{
    struct arena scratch = {0};
    struct map seen = {0};
    json_open(json, name, '{');
    vec_each (row, &result->rows) {
        if (!is_charted(report, row))
            continue;
        // An object holds each name once.
        const size_t count = seen.count;
        if (map_intern_string(&scratch, &seen, utf8_repair(&scratch, name_of(&scratch, row)), count) != count)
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

static void write_bencher(const struct report *report, const struct result *result)
{
    struct arena scratch = {0};
    struct json_writer json = {.out = report->out, .broken_levels = 2};
    json_open(&json, NULL, '{');
    if (result->division == BY_COMMAND) {
        for (size_t i = 0; i < result->command.count; i++) {
            const struct result part = result_of_command(&scratch, result, i);
            write_benchmark(&json, report, &part, result->command.items[i]);
        }
    } else {
        write_benchmark(&json, report, result,
                        result->command.count ? text_join(&scratch, &result->command, " ", SIZE_MAX)
                                              : result->title);
    }
    json_close(&json, '}');
    arena_free(&scratch);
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

const struct layout layout_github_benchmark = {
    .name = "github-benchmark", .write = write_github_benchmark, .write_comparison = compare_for_github};
const struct layout layout_bencher = {
    .name = "bencher", .write = write_bencher, .write_comparison = compare_for_bencher};
