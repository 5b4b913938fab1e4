// --format=csv and --format=tsv.
#include <math.h>

#include "base/number.h"
#include "report/columns.h"
#include "report/escape.h"
#include "report/flatten.h"
#include "report/report.h"

static void write_cell(FILE *out, const struct cell *cell, bool is_tsv)
{
    if (cell->is_number)
        fputs_unlocked(number_exact(cell->number).text, out);
    else
        escape_cell(out, cell->text, is_tsv);
}

static void write_row(FILE *out, const struct result *result, const struct row *row, bool is_tsv)
{
    const char separator = is_tsv ? '\t' : ',';
    struct arena scratch = {0};
    struct row named = *row;
    if (result->name)
        named.key.scope = row_scope_within(&scratch, result->name, row->key.scope);
    const struct cells cells = cells_of(result, &named);
    for (size_t i = 0; i < COLUMNS; i++) {
        write_cell(out, &cells.at[i], is_tsv);
        fputc_unlocked(i + 1 < COLUMNS ? separator : '\n', out);
    }
    arena_free(&scratch);
}

static void write_delimited(const struct report *report, const struct result *result)
{
    const bool is_tsv = report->layout == &layout_tsv;
    const char separator = is_tsv ? '\t' : ',';
    const struct cells headings = cells_of(result, &(struct row){0});
    for (size_t i = 0; !report->results && i < COLUMNS; i++)
        fprintf(report->out, "%s%c", headings.at[i].column, i + 1 < COLUMNS ? separator : '\n');
    vec_each (row, &result->rows) {
        struct row count;
        if (count_line_of(result, row, &count))
            write_row(report->out, result, &count, is_tsv);
        if (!report->metric_only || row->key.kind != ROW_EVENT)
            write_row(report->out, result, row, is_tsv);
    }
}

static void write_comparison(const struct report *report, const struct comparison *comparison)
{
    struct arena scratch = {0};
    const struct result flat = flatten_comparison(&scratch, comparison, true);
    write_delimited(report, &flat);
    arena_free(&scratch);
}

// A benchmark without a result has one row, which has no value.
static void write_absence(const struct report *report, const struct suite_entry *entry)
{
    struct row row = {.key = {.scope = ROW_ALL, .name = standing_name(entry->standing), .context = ROW_ALL},
                      .status = STATUS_NOT_COUNTED,
                      .unit = "",
                      .value = NAN,
                      .noise_percent = NAN,
                      .running_percent = NAN};
    write_delimited(report, &(struct result){.name = entry->name, .time = NAN, .rows = {&row, 1, 1}});
}

static void write_suite(const struct report *report, const struct suite_verdict *suite)
{
    struct report each = *report;
    vec_each (entry, &suite->entries) {
        if (entry->comparison.sides.count)
            write_comparison(&each, &entry->comparison);
        else
            write_absence(&each, entry);
        each.results++;
    }
}

const struct layout layout_csv = {
    .name = "csv",
    .write = write_delimited,
    .write_comparison = write_comparison,
    .write_suite = write_suite,
    .can_stream = true,
};
const struct layout layout_tsv = {
    .name = "tsv",
    .write = write_delimited,
    .write_comparison = write_comparison,
    .write_suite = write_suite,
    .can_stream = true,
};
