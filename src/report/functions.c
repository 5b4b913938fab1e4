#include "report/functions.h"

#include <math.h>
#include <sys/param.h>

#include "base/columns.h"
#include "base/notes.h"
#include "base/real.h"
#include "base/text.h"
#include "report/escape.h"
#include "report/markdown.h"
#include "report/readable.h"

enum { HANDFUL = 5, LONGEST_NAME = 120 };

// Numbers come first, so that a long name pushes nothing out of line.
enum { CHANGE, OF_TOTAL, BEFORE, AFTER, CALLS, FUNCTION, LINE_CELLS };

struct line {
    const char *cells[LINE_CELLS];
    enum colour colour;
};

// One side's changes in words, which no layout has escaped yet.
struct table {
    const char *title, *hint;
    VEC(struct line) lines; // the headings first
    bool has_calls;
};

static const char *value_text(struct arena *arena, double value, enum dimension dimension)
{
    return arena_strdup(arena, readable_value(value, dimension).text);
}

// Whole, since a few more among millions are worth seeing.
static const char *call_count_text(struct arena *arena, double calls)
{
    if (isnan(calls))
        return "?";
    return arena_strdup(arena, number_fixed(calls, real_is_whole(calls) ? 0 : 1).text);
}

static const char *calls_text(struct arena *arena, const struct function_change *function)
{
    if (isnan(function->calls_before) && isnan(function->calls_after))
        return "";
    const char *after = call_count_text(arena, function->calls_after);
    if (function->calls_before == function->calls_after)
        return after;
    return arena_printf(arena, "%s -> %s", call_count_text(arena, function->calls_before), after);
}

// A template's name may fill a screen.
static const char *short_name(struct arena *arena, const char *name)
{
    size_t length = 0;
    while (name[length] && (length < LONGEST_NAME || (name[length] & 0xc0) == 0x80))
        length++;
    return name[length] ? arena_printf(arena, "%.*s...", (int)length, name) : name;
}

static struct line line_of_change(struct arena *arena, const struct function_changes *changes, double change)
{
    struct line line = {{"", "", "", "", "", ""}, change > 0 ? COLOUR_RED : COLOUR_GREEN};
    line.cells[CHANGE] =
        arena_printf(arena, "%s%s", change > 0 ? "+" : "", readable_value(change, changes->dimension).text);
    if (changes->total_before > 0)
        line.cells[OF_TOTAL] =
            arena_strdup(arena, readable_change(100 * change / changes->total_before).text);
    return line;
}

static struct line line_of_function(struct arena *arena, const struct function_changes *changes,
                                    const struct function_change *function)
{
    struct line line = line_of_change(arena, changes, function->after - function->before);
    line.cells[BEFORE] =
        function->fate == FUNCTION_NEW ? "new" : value_text(arena, function->before, changes->dimension);
    line.cells[AFTER] =
        function->fate == FUNCTION_GONE ? "gone" : value_text(arena, function->after, changes->dimension);
    line.cells[CALLS] = calls_text(arena, function);
    line.cells[FUNCTION] = arena_printf(arena, "%s in %s", short_name(arena, function->name), function->file);
    return line;
}

struct functions_rest functions_rest_of(struct arena *arena, const struct function_changes *changes,
                                        size_t shown)
{
    const size_t others = changes->functions.count - shown;
    double rest = changes->total_after - changes->total_before;
    for (size_t i = 0; i < shown; i++)
        rest -= changes->functions.items[i].after - changes->functions.items[i].before;
    if (fabs(rest) < 1e-3)
        rest = 0;
    if (others)
        return (struct functions_rest){arena_printf(arena, "the rest, of which %zu changed", others), rest};
    return (struct functions_rest){rest == 0 ? NULL : "the rest, each within its noise", rest};
}

static void add_rest(struct arena *arena, const struct function_changes *changes, size_t shown,
                     struct table *table)
{
    const struct functions_rest rest = functions_rest_of(arena, changes, shown);
    if (!rest.label)
        return;
    struct line line = line_of_change(arena, changes, rest.change);
    line.colour = COLOUR_DIM;
    line.cells[FUNCTION] = rest.label;
    vec_push(arena, &table->lines, line);
}

const char *functions_title(struct arena *arena, const struct comparison *comparison, size_t side)
{
    const struct function_changes *changes = &comparison->function_changes[side];
    const char *title = arena_printf(arena, "Where %s changed", changes->event);
    if (comparison->sides.count > 2)
        title = arena_printf(arena, "%s in %s", title, comparison->sides.items[side].name);
    return arena_printf(arena, "%s (%s%s)", title, changes->is_exact ? "simulated" : "estimated from samples",
                        changes->is_noise_known ? "" : "; one run a side, so any noise is included");
}

const char *functions_hint(struct arena *arena, const struct function_changes *changes, size_t shown)
{
    struct notes files = {.arena = arena};
    for (size_t i = 0; i < shown; i++) {
        const struct function_change *function = &changes->functions.items[i];
        if (function->stripped_before)
            notes_add(&files, "%s (before)", function->stripped_before);
        if (function->stripped_after)
            notes_add(&files, "%s (after)", function->stripped_after);
    }
    if (!files.lines.count)
        return NULL;
    return arena_printf(arena, "Stripped: %s. For the functions' names, both sides need their symbols.",
                        text_join(arena, &files.lines, ", ", HANDFUL));
}

static struct table table_of(struct arena *arena, const struct comparison *comparison, size_t side,
                             size_t top, const char *benchmark)
{
    const struct function_changes *changes = &comparison->function_changes[side];
    const size_t shown = MIN(top, changes->functions.count);
    const char *title = functions_title(arena, comparison, side);
    struct table table = {.title = benchmark ? arena_printf(arena, "%s: w%s", benchmark, title + 1) : title};
    vec_push(arena, &table.lines,
             {{"change", "of total", "before", "after", "calls", "function"}, COLOUR_DIM});
    for (size_t i = 0; i < shown; i++) {
        vec_push(arena, &table.lines, line_of_function(arena, changes, &changes->functions.items[i]));
        table.has_calls |= *vec_last(&table.lines)->cells[CALLS] != '\0';
    }
    add_rest(arena, changes, shown, &table);
    table.hint = functions_hint(arena, changes, shown);
    return table;
}

static bool has_column(const struct table *table, size_t column)
{
    return column != CALLS || table->has_calls;
}

static bool side_has_changes(const struct comparison *comparison, size_t side)
{
    return comparison->function_changes && comparison->function_changes[side].functions.count;
}

bool functions_have_changes(const struct comparison *comparison)
{
    for (size_t side = 1; side < comparison->sides.count; side++)
        if (side_has_changes(comparison, side))
            return true;
    return false;
}

size_t functions_top(const struct report *report)
{
    return report->top_functions ? report->top_functions : HANDFUL;
}

static void write_text_table(const struct report *report, struct arena *arena, const struct table *table)
{
    const char *off = report_colour(report, COLOUR_OFF);
    int widths[FUNCTION] = {0};
    vec_each (line, &table->lines)
        for (size_t i = 0; i < FUNCTION; i++)
            widths[i] = MAX(widths[i], (int)columns_of(line->cells[i]));
    fprintf(report->out, "\n %s%s%s\n", report_colour(report, COLOUR_BOLD),
            escape_terminal(arena, table->title), off);
    vec_each (line, &table->lines) {
        fprintf(report->out, " %s", report_colour(report, line->colour));
        for (size_t i = 0; i < FUNCTION; i++) {
            if (i == BEFORE && line->colour != COLOUR_DIM)
                fputs(off, report->out);
            if (has_column(table, i))
                fprintf(report->out, "  %*s", widths[i], line->cells[i]);
        }
        fprintf(report->out, "  %s%s\n", escape_terminal(arena, line->cells[FUNCTION]), off);
    }
    if (table->hint)
        fprintf(report->out, " %s\n", escape_terminal(arena, table->hint));
}

void functions_write_text(const struct report *report, const struct comparison *comparison, size_t top,
                          const char *benchmark)
{
    struct arena scratch = {0};
    for (size_t side = 1; side < comparison->sides.count; side++) {
        if (!side_has_changes(comparison, side))
            continue;
        const struct table table = table_of(&scratch, comparison, side, top, benchmark);
        write_text_table(report, &scratch, &table);
    }
    arena_free(&scratch);
}

static void write_markdown_table(FILE *out, const struct table *table)
{
    markdown_write_title(out, table->title);
    fputc('\n', out);
    vec_each (line, &table->lines) {
        for (size_t i = 0; i < LINE_CELLS; i++) {
            if (!has_column(table, i))
                continue;
            markdown_write_cell(out, line->cells[i]);
        }
        fputs("|\n", out);
        if (line == table->lines.items)
            fprintf(out, "|--:|--:|--:|--:%s|---|\n", table->has_calls ? "|--:" : "");
    }
    if (table->hint) {
        fputc('\n', out);
        markdown_write_paragraph(out, table->hint);
    }
}

void functions_write_markdown(FILE *out, const struct comparison *comparison, size_t top,
                              const char *benchmark)
{
    struct arena scratch = {0};
    for (size_t side = 1; side < comparison->sides.count; side++) {
        if (!side_has_changes(comparison, side))
            continue;
        const struct table table = table_of(&scratch, comparison, side, top, benchmark);
        write_markdown_table(out, &table);
    }
    arena_free(&scratch);
}

static void write_json_function(struct json_writer *json, const struct function_change *function)
{
    json_open(json, NULL, '{');
    json_put_string(json, "name", function->name);
    json_put_string(json, "file", function->file);
    json_put_string(json, "fate", function_fate_name(function->fate));
    json_put_number(json, "before", function->before);
    json_put_number(json, "after", function->after);
    json_put_number(json, "calls_before", function->calls_before);
    json_put_number(json, "calls_after", function->calls_after);
    if (function->stripped_before)
        json_put_bool(json, "is_stripped_before", true);
    if (function->stripped_after)
        json_put_bool(json, "is_stripped_after", true);
    json_close(json, '}');
}

static void write_json_side(struct json_writer *json, const char *side,
                            const struct function_changes *changes)
{
    json_open(json, NULL, '{');
    json_put_string(json, "side", side);
    json_put_string(json, "event", changes->event);
    json_put_string(json, "unit", changes->dimension == DIMENSION_NANOSECONDS ? "ns" : "");
    json_put_bool(json, "is_exact", changes->is_exact);
    json_put_bool(json, "is_noise_known", changes->is_noise_known);
    json_put_number(json, "before", changes->total_before);
    json_put_number(json, "after", changes->total_after);
    json_open(json, "functions", '[');
    vec_each (function, &changes->functions)
        write_json_function(json, function);
    json_close(json, ']');
    json_close(json, '}');
}

void functions_write_json(struct json_writer *json, const struct comparison *comparison)
{
    if (!comparison->function_changes)
        return;
    json_open(json, "function_changes", '[');
    for (size_t side = 1; side < comparison->sides.count; side++)
        if (comparison->function_changes[side].event)
            write_json_side(json, comparison->sides.items[side].name, &comparison->function_changes[side]);
    json_close(json, ']');
}
