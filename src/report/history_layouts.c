// A history's part of the text, Markdown, JSON and delimited layouts.
#include "base/text.h"
#include "report/escape.h"
#include "report/findings.h"
#include "report/history.h"
#include "report/text_comparison.h"

enum { TEXT_SPARKS = 40, MARKDOWN_SPARKS = 24 };

static void write_text_trend(const struct report *report, const struct comparison *comparison,
                             const struct compared_figure *figure)
{
    struct arena scratch = {0};
    const struct trend *trend = history_trend(comparison, figure);
    const char *off = report_colour(report, COLOUR_OFF), *others = trend_other_steps(&scratch, trend);
    fprintf(report->out, " %s%s%s\n   ", report_colour(report, COLOUR_BOLD),
            escape_terminal(&scratch, figure_title(&scratch, figure)), off);
    if (report->is_terminal)
        fprintf(report->out, "%s%s%s  ", report_colour(report, COLOUR_CYAN),
                trend_sparkline(&scratch, comparison, figure, TEXT_SPARKS, report->unicode), off);
    fputs(trend_range(&scratch, comparison, figure), report->out);
    const step_vec steps = trend_main_steps(&scratch, trend);
    vec_each (step, &steps)
        fprintf(report->out, "\n   %s%s%s",
                report_colour(report, text_direction_colour(step_direction(step, figure))),
                escape_terminal(&scratch, step_phrase(&scratch, comparison->history, step)), off);
    if (others)
        fprintf(report->out, "%s%s%s%s", steps.count ? "\n   " : "; ", report_colour(report, COLOUR_DIM),
                others, off);
    fputc('\n', report->out);
    arena_free(&scratch);
}

void history_write_text(const struct report *report, const struct comparison *comparison)
{
    if (!comparison->history)
        return;
    struct arena scratch = {0};
    fprintf(report->out, "\n History of %s:\n\n",
            escape_terminal(&scratch, history_phrase(&scratch, comparison->history)));
    vec_each (figure, &comparison->figures)
        if (trend_is_worth_showing(comparison, figure))
            write_text_trend(report, comparison, figure);
    arena_free(&scratch);
}

static void write_markdown_trend(FILE *out, const struct comparison *comparison,
                                 const struct compared_figure *figure)
{
    struct arena scratch = {0};
    const struct trend *trend = history_trend(comparison, figure);
    const step_vec steps = trend_main_steps(&scratch, trend);
    const char *others = trend_other_steps(&scratch, trend);
    string_vec phrases = {0};
    vec_each (step, &steps)
        vec_push(&scratch, &phrases, step_phrase(&scratch, comparison->history, step));
    if (others)
        vec_push(&scratch, &phrases, others);
    const char *const cells[] = {
        figure_title(&scratch, figure),
        trend_sparkline(&scratch, comparison, figure, MARKDOWN_SPARKS, true),
        trend_range(&scratch, comparison, figure),
        text_join(&scratch, &phrases, "; ", SIZE_MAX),
    };
    for (size_t i = 0; i < LENGTH(cells); i++) {
        fputs("| ", out);
        escape_markdown(out, cells[i]);
        fputc(' ', out);
    }
    fputs("|\n", out);
    arena_free(&scratch);
}

void history_write_markdown(FILE *out, const struct comparison *comparison)
{
    if (!comparison->history)
        return;
    struct arena scratch = {0};
    fputs("\nHistory of ", out);
    escape_markdown(out, history_phrase(&scratch, comparison->history));
    fputs(":\n\n| figure | trend | range | steps |\n|---|---|--:|---|\n", out);
    vec_each (figure, &comparison->figures)
        if (trend_is_worth_showing(comparison, figure))
            write_markdown_trend(out, comparison, figure);
    arena_free(&scratch);
}

static void write_json_result(struct json_writer *json, const struct side *side)
{
    json_open(json, NULL, '{');
    json_put_string(json, "name", side->name);
    json_open(json, "labels", '{');
    if (side->result)
        vec_each (label, &side->result->labels)
            json_put_string(json, label->key, label->value);
    json_close(json, '}');
    json_close(json, '}');
}

static void write_json_point(struct json_writer *json, const struct trend_point *point)
{
    json_open(json, NULL, '{');
    json_put_number(json, "centre", point->row ? point->summary.centre : NAN);
    json_put_number(json, "spread",
                    point->row && point->row->samples.count > 1 ? point->summary.spread : NAN);
    json_put_string(json, "status", point->row ? status_names[point->row->status] : NULL);
    json_put_string(json, "gap", point->gap);
    json_close(json, '}');
}

static void write_json_step(struct json_writer *json, const struct history *history,
                            const struct compared_figure *figure, const struct step *step)
{
    json_open(json, NULL, '{');
    json_put_string(json, "result", history->sides.items[step->result].name);
    json_put_number(json, "index", (double)step->result);
    json_put_number(json, "previous_index", (double)step->previous);
    json_put_bool(json, "is_near", step->is_near);
    json_put_number(json, "before", step->before);
    json_put_number(json, "after", step->after);
    json_put_number(json, "change_percent", step_change(step));
    json_put_string(json, "direction", direction_name(step_direction(step, figure)));
    json_close(json, '}');
}

static void write_json_trend(struct json_writer *json, const struct history *history,
                             const struct compared_figure *figure, const struct trend *trend)
{
    json_open(json, NULL, '{');
    json_put_string(json, "name", figure->label);
    json_put_string(json, "context", figure->row->key.context);
    json_put_string(json, "unit", figure->row->unit);
    json_open(json, "points", '[');
    for (size_t i = 0; i < history->sides.count; i++)
        write_json_point(json, &trend->points[i]);
    json_close(json, ']');
    json_open(json, "steps", '[');
    vec_each (step, &trend->steps)
        write_json_step(json, history, figure, step);
    json_close(json, ']');
    json_close(json, '}');
}

void history_write_json(struct json_writer *json, const struct comparison *comparison)
{
    const struct history *history = comparison->history;
    if (!history)
        return;
    json_open(json, "results", '[');
    vec_each (side, &history->sides)
        write_json_result(json, side);
    json_close(json, ']');
    json_open(json, "trends", '[');
    vec_each (figure, &comparison->figures)
        if (history_trend(comparison, figure))
            write_json_trend(json, history, figure, history_trend(comparison, figure));
    json_close(json, ']');
}

// The metric NAME.SUFFIX, in the scope of one result. `measured` is the row that it comes from, or NULL.
static struct row row_in_result(struct arena *arena, const struct compared_figure *figure,
                                const struct row *measured, const char *result, const char *suffix,
                                double value)
{
    const struct row_key *key = &figure->row->key;
    const bool has_value = measured && isfinite(value);
    struct row row = {
        .key = *key,
        .unit = figure->row->unit,
        .status = has_value ? measured->status : STATUS_NOT_COUNTED,
        .value = has_value ? value : NAN,
        .noise_percent = NAN,
        .running_percent = has_value ? measured->running_percent : NAN,
    };
    row.key.kind = ROW_METRIC;
    row.key.name = arena_printf(arena, "%s.%s", key->name, suffix);
    row.key.scope =
        text_equal(key->scope, ROW_ALL) ? result : arena_printf(arena, "%s/%s", result, key->scope);
    return row;
}

void history_add_rows(struct arena *arena, row_vec *rows, const struct comparison *comparison)
{
    vec_each (figure, &comparison->figures) {
        const struct trend *trend = history_trend(comparison, figure);
        if (!trend)
            continue;
        const struct side *sides = comparison->history->sides.items;
        const struct trend_point *points = trend->points;
        for (size_t i = 0; i < comparison->history->sides.count; i++)
            vec_push(arena, rows,
                     row_in_result(arena, figure, points[i].row, sides[i].name, "trend",
                                   points[i].summary.centre));
        vec_each (step, &trend->steps) {
            vec_push(arena, rows,
                     row_in_result(arena, figure, points[step->result].row, sides[step->result].name, "step",
                                   step_change(step)));
            vec_last(rows)->unit = "%";
        }
    }
}
