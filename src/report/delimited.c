// --format=csv and --format=tsv.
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
    const struct cells cells = cells_of(result, row);
    for (size_t i = 0; i < COLUMNS; i++) {
        write_cell(out, &cells.at[i], is_tsv);
        fputc_unlocked(i + 1 < COLUMNS ? separator : '\n', out);
    }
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

const struct layout layout_csv = {
    .name = "csv", .write = write_delimited, .write_comparison = write_comparison, .can_stream = true};
const struct layout layout_tsv = {
    .name = "tsv", .write = write_delimited, .write_comparison = write_comparison, .can_stream = true};
