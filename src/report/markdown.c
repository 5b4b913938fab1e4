// --format=markdown, for a job summary or a comment.
#include "report/markdown.h"

#include <math.h>

#include "base/number.h"
#include "base/real.h"
#include "base/text.h"
#include "report/columns.h"
#include "report/escape.h"
#include "report/findings.h"
#include "report/functions.h"
#include "report/history.h"
#include "report/merged.h"

void markdown_write_cell(FILE *out, const char *text)
{
    fputs("| ", out);
    escape_markdown(out, text);
    fputc(' ', out);
}

void markdown_write_title(FILE *out, const char *title)
{
    fputs("\n**", out);
    escape_markdown(out, title);
    fputs("**\n", out);
}

void markdown_write_paragraph(FILE *out, const char *text)
{
    escape_markdown(out, text);
    fputc('\n', out);
}

void markdown_write_notes(FILE *out, const string_vec *notes)
{
    struct arena scratch = {0};
    vec_each (note, notes) {
        const string_vec lines = text_split(&scratch, *note, "\n");
        fputs(note == notes->items ? "\n- " : "- ", out);
        escape_markdown(out, text_join(&scratch, &lines, " ", SIZE_MAX));
        fputc('\n', out);
    }
    arena_free(&scratch);
}

static void write_heading(FILE *out, const struct result *result)
{
    const struct cells headings = cells_of(result, &(struct row){0});
    for (size_t i = 0; i < COLUMNS; i++)
        markdown_write_cell(out, headings.at[i].column);
    fputs("|\n", out);
    for (size_t i = 0; i < COLUMNS; i++)
        fputs(headings.at[i].is_number ? "|--:" : "|---", out);
    fputs("|\n", out);
}

static struct number rounded(double value)
{
    return real_is_whole(value) || fabs(value) < 0.01 ? number_exact(value) : number_fixed(value, 3);
}

static void write_row(FILE *out, const struct result *result, const struct row *row)
{
    const struct cells cells = cells_of(result, row);
    for (const struct cell *cell = cells.at; cell < cells.at + COLUMNS; cell++) {
        if (cell->is_number)
            markdown_write_cell(out, rounded(cell->number).text);
        else
            markdown_write_cell(out, cell->text ? cell->text : "");
    }
    fputs("|\n", out);
}

static void write_labels(FILE *out, const struct result *result)
{
    struct arena scratch = {0};
    const char *labels = result_label_text(&scratch, result);
    if (result->rank.is_known)
        fprintf(out, "\nThis is %s.\n", rank_text(&scratch, &result->rank));
    if (labels) {
        fputs("\nLabels: ", out);
        escape_markdown(out, labels);
        fputc('\n', out);
    }
    arena_free(&scratch);
}

static void write_rows(const struct report *report, const struct result *result)
{
    if (!report->results || report->is_endless)
        write_heading(report->out, result);
    vec_each (row, &result->rows) {
        struct row count;
        if (count_line_of(result, row, &count))
            write_row(report->out, result, &count);
        if (!report->metric_only || row->key.kind != ROW_EVENT)
            write_row(report->out, result, row);
    }
}

static void write_markdown(const struct report *report, const struct result *result)
{
    if (result->merged)
        merged_write_markdown(report, result);
    else
        write_rows(report, result);
    if (isnan(result->time)) {
        write_labels(report->out, result);
        markdown_write_notes(report->out, result->notes);
    }
    if (report->is_endless)
        fputc('\n', report->out);
}

static void write_figure(FILE *out, struct arena *arena, const struct comparison *comparison,
                         const struct compared_figure *figure)
{
    markdown_write_cell(out, figure->row->status == STATUS_SIMULATED
                                 ? arena_printf(arena, "%s (simulated)", figure->label)
                                 : figure->label);
    for (size_t side = 0; side < comparison->sides.count; side++) {
        const struct measure *measure = &figure->sides[side];
        const char *emphasis = direction_is_change(measure->direction) ? "**" : "";
        markdown_write_cell(out, measure_phrase(arena, measure, "±"));
        if (side && measure->obstacle)
            fputs("| | ", out);
        else if (side)
            fprintf(out, "| %s | %s%s%s ", change_phrase(arena, measure->change), emphasis,
                    direction_name(measure->direction), emphasis);
    }
    fputs("|\n", out);
}

static void write_item(FILE *out, const char *heading, const char *text)
{
    if (!text)
        return;
    fprintf(out, "- **%s** ", heading);
    escape_markdown(out, text);
    fputc('\n', out);
}

static void write_findings(FILE *out, struct arena *arena, const struct comparison *comparison)
{
    vec_each (finding, &comparison->findings) {
        write_item(out, verdict_heading(finding->verdict), finding_sentence(arena, comparison, finding));
        write_item(out, "WARNING", finding_warning(arena, finding));
    }
    if (!comparison->findings.count)
        write_item(out, verdict_heading(VERDICT_CANNOT_JUDGE), vec_last(&comparison->sides)->result->failure);
}

static void write_table(FILE *out, struct arena *arena, const struct comparison *comparison)
{
    if (comparison->findings.count)
        fputc('\n', out);
    markdown_write_cell(out, "figure");
    vec_each (side, &comparison->sides) {
        markdown_write_cell(out, arena_printf(arena, "%s %s", side->name, side_remark(arena, side, "runs")));
        fputs(side == comparison->sides.items ? "" : "| change (95% interval) | verdict ", out);
    }
    fputs("|\n|---|--:", out);
    for (size_t side = 1; side < comparison->sides.count; side++)
        fputs("|--:|--:|---", out);
    fputs("|\n", out);
    vec_each (figure, &comparison->figures)
        if (figure_is_worth_showing(comparison, figure))
            write_figure(out, arena, comparison, figure);
}

static void write_profile(FILE *out, const struct result *result)
{
    fputc('\n', out);
    write_heading(out, result);
    vec_each (row, &result->rows) {
        struct row count;
        if (count_line_of(result, row, &count))
            write_row(out, result, &count);
        if (row->key.kind == ROW_FUNCTION)
            write_row(out, result, row);
    }
}

static void write_comparison(const struct report *report, const struct comparison *comparison)
{
    FILE *out = report->out;
    struct arena scratch = {0};
    write_findings(out, &scratch, comparison);
    if (vec_last(&comparison->sides)->result->runs)
        write_table(out, &scratch, comparison);
    functions_write_markdown(out, comparison, functions_top(report), NULL);
    if (comparison->sides.count == 1 && comparison->sides.items->result->profile)
        write_profile(out, comparison->sides.items->result);
    history_write_markdown(out, comparison);
    const string_vec notes = comparison_notes(&scratch, comparison);
    markdown_write_notes(out, &notes);
    arena_free(&scratch);
}

const struct layout layout_markdown = {
    .name = "markdown",
    .write = write_markdown,
    .write_comparison = write_comparison,
    .write_suite = markdown_write_suite,
    .has_notes = true,
    .can_stream = true,
};
