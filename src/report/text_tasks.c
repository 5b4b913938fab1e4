#include "report/text_tasks.h"

#include <math.h>
#include <string.h>
#include <sys/param.h>

#include "base/columns.h"
#include "base/map.h"
#include "base/real.h"
#include "base/text.h"
#include "report/escape.h"
#include "report/perf_lines.h"
#include "report/text_rows.h"

enum { GAP = 2, USUAL_COLUMNS = 120 };

struct line {
    const char *name;
    double tasks;
    const struct row **cells; // by column; NULL where empty
};

struct column {
    const struct row *total;
    const char *heading;
    const char **texts; // by line
    size_t width;
};

struct table {
    struct arena arena;
    const struct report *report;
    const struct result *result;
    VEC(struct line) lines; // the total comes last
    VEC(struct column) columns;
    struct map column_keys;
    bool counts_tasks;
    size_t name_width;
    const char *omission; // or NULL
};

static bool is_total(const struct row *row)
{
    return text_equal(row->display.perf_id, ROW_ALL);
}

// Core types are summed, and a rate would only repeat its event.
static bool may_have_column(const struct table *table, const struct row *row)
{
    if (!perf_is_in_table(table->result, row) || row->display.role == ROLE_PART)
        return false;
    return row->key.kind == ROW_METRIC ? perf_metric_has_column(row) : !table->report->metric_only;
}

// What tells a row from the others of its line.
static struct row_key key_in_line(const struct row *row)
{
    struct row_key key = row->key;
    const size_t length = strlen(row->display.perf_id);
    const bool has_pmu = text_starts_with(key.scope, row->display.perf_id) && key.scope[length] == '/';
    key.scope = has_pmu ? key.scope + length + 1 : ROW_ALL;
    return key;
}

static const char *column_key(struct arena *arena, const struct row *row)
{
    const struct row_key key = key_in_line(row);
    return arena_printf(arena, "%d %s %s %s", key.kind, key.name, key.context, key.scope);
}

static const char *heading_of(struct arena *arena, const struct row *row)
{
    const struct row_key key = key_in_line(row);
    return escape_terminal(arena,
                           row->key.kind == ROW_EVENT ? row->display.perf_name : row_label(arena, &key));
}

// A figure has a column if some task has it.
static void find_columns(struct table *table, const row_vec *rows)
{
    struct arena *arena = &table->arena;
    struct map divided = {0};
    vec_each (row, rows)
        if (!is_total(row) && may_have_column(table, row))
            map_intern_string(arena, &divided, column_key(arena, row), 0);
    vec_each (row, rows) {
        if (!is_total(row) || !may_have_column(table, row))
            continue;
        const char *key = column_key(arena, row);
        if (map_find_string(&divided, key) != NO_INDEX &&
            map_intern_string(arena, &table->column_keys, key, table->columns.count) == table->columns.count)
            vec_push(arena, &table->columns, {.total = row, .heading = heading_of(arena, row)});
    }
}

static size_t column_of(struct table *table, const struct row *row)
{
    if (!may_have_column(table, row))
        return NO_INDEX;
    return map_find_string(&table->column_keys, column_key(&table->arena, row));
}

// A program must not pass for the total.
static const char *line_name(struct arena *arena, const struct row *row)
{
    if (is_total(row))
        return "total";
    return text_equal(row->display.perf_id, "total") ? "'total'"
                                                     : escape_terminal(arena, row->display.perf_id);
}

static void add_lines(struct table *table, const row_vec *rows, bool of_total)
{
    struct arena *arena = &table->arena;
    struct map names = {0};
    vec_each (row, rows) {
        const size_t column = is_total(row) == of_total ? column_of(table, row) : NO_INDEX;
        if (column == NO_INDEX)
            continue;
        const size_t line = map_intern_string(arena, &names, row->display.perf_id, table->lines.count);
        if (line >= table->lines.count)
            vec_push(arena, &table->lines,
                     {line_name(arena, row), row->display.tasks,
                      arena_array(arena, const struct row *, table->columns.count)});
        // An event that was named twice has one column, which shows the first.
        if (!table->lines.items[line].cells[column])
            table->lines.items[line].cells[column] = row;
    }
}

static const char *value_text(struct table *table, double value, int decimals, const char *suffix)
{
    return arena_printf(&table->arena, table->report->group_digits ? "%'.*f%s" : "%.*f%s", decimals, value,
                        suffix);
}

// An estimate is marked as one.
static const char *cell_text(struct table *table, const struct row *row)
{
    if (!row || !status_has_value(row->status))
        return row ? "-" : "";
    const char *text = NULL;
    if (row->key.kind == ROW_EVENT)
        text = value_text(table, row->value, row->display.is_fractional ? 2 : 0, "");
    else
        text = value_text(table, row->value, 2, row->traits.dimension == DIMENSION_PERCENT ? "%" : "");
    return row->status == STATUS_SCALED ? arena_printf(&table->arena, "~%s", text) : text;
}

static struct column *add_column(struct table *table, size_t at, const char *heading)
{
    vec_push(&table->arena, &table->columns, {0});
    struct column *column = &table->columns.items[at];
    memmove(column + 1, column, (table->columns.count - 1 - at) * sizeof *column);
    *column = (struct column){.heading = heading,
                              .texts = arena_array(&table->arena, const char *, table->lines.count)};
    return column;
}

static void fill_cells(struct table *table)
{
    for (size_t i = 0; i < table->columns.count; i++) {
        struct column *column = &table->columns.items[i];
        column->texts = arena_array(&table->arena, const char *, table->lines.count);
        for (size_t line = 0; line < table->lines.count; line++)
            column->texts[line] = cell_text(table, table->lines.items[line].cells[i]);
    }
}

// That of --sort's event, or else the first.
static size_t leading_column(const struct table *table)
{
    const struct row *key = order_key(table->result, &table->report->ordering);
    for (size_t i = 0; table->report->ordering.name && i < table->columns.count; i++)
        if (order_is_key(key, table->columns.items[i].total) && key->key.kind == ROW_EVENT)
            return i;
    return 0;
}

// Each line's part of that column's total.
static void add_shares(struct table *table)
{
    const size_t leader = leading_column(table);
    const struct row *total = table->columns.items[leader].total;
    if (total->key.kind != ROW_EVENT || !(total->value > 0))
        return;
    const struct column *column = add_column(table, leader + 1, "share");
    for (size_t line = 0; line < table->lines.count; line++) {
        const struct row *row = table->lines.items[line].cells[leader];
        const bool has_value = row && status_has_value(row->status);
        column->texts[line] = has_value ? value_text(table, 100 * row->value / total->value, 1, "%") : "";
    }
}

// The noise of the first figure, under -r.
static void add_noise(struct table *table)
{
    const struct column *column = add_column(table, 1, "noise");
    for (size_t line = 0; line < table->lines.count; line++) {
        const struct row *row = table->lines.items[line].cells[0];
        const bool is_known = row && !isnan(row->noise_percent);
        column->texts[line] = is_known ? value_text(table, row->noise_percent, 2, "%") : "";
    }
}

static void add_task_counts(struct table *table)
{
    const struct column *column =
        add_column(table, 0, table->result->division == BY_THREAD ? "threads" : "processes");
    const char *mark = table->result->may_lack_tasks ? "+" : "";
    for (size_t line = 0; line < table->lines.count; line++) {
        const double tasks = table->lines.items[line].tasks;
        const int decimals = real_is_whole(tasks) ? 0 : 1;
        column->texts[line] = tasks > 0 ? value_text(table, tasks, decimals, mark) : "";
    }
}

static const char *unit_of(struct table *table, const struct column *column)
{
    if (!column->total || column->total->traits.dimension == DIMENSION_PERCENT ||
        (column->total->key.kind == ROW_METRIC && strchr(column->total->unit, ' ')))
        return "";
    if (column->total->status == STATUS_SIMULATED && !*column->total->unit)
        return "simulated";
    return escape_terminal(&table->arena, column->total->unit);
}

// A heading is broken at its last hyphen, unless the unit needs the second line.
static const char *heading_line(struct table *table, const struct column *column, bool is_first)
{
    const char *unit = unit_of(table, column), *hyphen = strrchr(column->heading, '-');
    if (*unit)
        return is_first ? column->heading : unit;
    const size_t split = hyphen ? (size_t)(hyphen + 1 - column->heading) : 0;
    return is_first ? arena_strndup(&table->arena, column->heading, split) : column->heading + split;
}

static const char *name_heading(const struct table *table)
{
    if (!table->counts_tasks)
        return division_names[table->result->division];
    return table->result->division == BY_THREAD ? "name" : "program";
}

static void measure(struct table *table)
{
    table->name_width = strlen(name_heading(table));
    vec_each (line, &table->lines)
        table->name_width = MAX(table->name_width, columns_of(line->name));
    vec_each (column, &table->columns) {
        column->width = MAX(columns_of(heading_line(table, column, true)),
                            columns_of(heading_line(table, column, false)));
        for (size_t line = 0; line < table->lines.count; line++)
            column->width = MAX(column->width, columns_of(column->texts[line]));
    }
}

// `texts` are those of the columns from `first` on.
static void write_line(const struct table *table, const char *name, const struct column *first,
                       const string_vec *texts, enum colour colour)
{
    FILE *out = table->report->out;
    const bool is_plain = colour == COLOUR_OFF;
    fprintf(out, " %s%s", is_plain ? "" : report_colour(table->report, colour), name);
    size_t padding = table->name_width - columns_of(name);
    for (size_t i = 0; i < texts->count; i++) {
        padding += GAP + first[i].width - columns_of(texts->items[i]);
        if (!*texts->items[i])
            continue;
        fprintf(out, "%*s%s", (int)padding, "", texts->items[i]);
        padding = 0;
    }
    fprintf(out, "%s\n", is_plain ? "" : report_colour(table->report, COLOUR_OFF));
}

static void write_heading(struct table *table, const struct column *first, size_t count, bool is_first)
{
    string_vec texts = {0};
    bool is_empty = is_first;
    for (size_t i = 0; i < count; i++) {
        vec_push(&table->arena, &texts, heading_line(table, &first[i], is_first));
        is_empty &= !**vec_last(&texts);
    }
    if (!is_empty)
        write_line(table, is_first ? "" : name_heading(table), first, &texts, COLOUR_DIM);
}

static void write_part(struct table *table, const struct column *first, size_t count)
{
    const string_vec texts = {.items = arena_array(&table->arena, const char *, count), .count = count};
    write_heading(table, first, count, true);
    write_heading(table, first, count, false);
    for (size_t line = 0; line < table->lines.count; line++) {
        for (size_t i = 0; i < count; i++)
            texts.items[i] = first[i].texts[line];
        write_line(table, table->lines.items[line].name, first, &texts,
                   line + 1 == table->lines.count ? COLOUR_BOLD : COLOUR_OFF);
    }
}

// Columns that the terminal has no room for go into another table below.
static void write_parts(struct table *table)
{
    const size_t room = table->report->columns ? table->report->columns : USUAL_COLUMNS;
    const struct column *end = table->columns.items + table->columns.count;
    for (const struct column *first = table->columns.items, *next = first; first < end; first = next) {
        size_t width = 1 + table->name_width + GAP + first->width;
        for (next++; next < end && width + GAP + next->width < room; next++)
            width += GAP + next->width;
        if (first != table->columns.items)
            fputc('\n', table->report->out);
        write_part(table, first, (size_t)(next - first));
    }
}

static void write_legend(const struct table *table)
{
    double least = 100;
    vec_each (column, &table->columns)
        if (column->total && column->total->status == STATUS_SCALED)
            least = MIN(least, column->total->running_percent);
    if (least < 100 && isnan(table->result->time))
        fprintf(table->report->out,
                "\n ~ marks an estimate: the events took turns, down to %.0f%% of the time.\n", least);
    if (table->omission)
        fprintf(table->report->out, "\n %s\n", table->omission);
}

// What only the whole has, such as an event that is not supported, keeps its usual line.
static void write_undivided(struct table *table, const row_vec *rows)
{
    struct result whole = *table->result;
    whole.division = BY_NOTHING;
    whole.rows = (row_vec){0};
    bool is_taken = false;
    vec_each (row, rows) {
        if (!is_total(row) || !perf_is_in_table(&whole, row) || row->display.role == ROLE_PART)
            continue;
        if (!row->display.follows_event)
            is_taken = column_of(table, row) == NO_INDEX;
        if (is_taken && column_of(table, row) == NO_INDEX)
            vec_push(&table->arena, &whole.rows, *row);
    }
    if (!whole.rows.count || table->report->metric_only)
        return;
    if (table->columns.count)
        fputc('\n', table->report->out);
    text_write_rows(table->report, &whole);
}

// By --sort's figure, or else by the first.
static row_vec ordered_rows(struct table *table)
{
    const struct result *result = table->result;
    struct result shown = *result;
    struct ordering ordering = table->report->ordering;
    if (result->programs.count && !table->report->is_verbose)
        shown.rows = result->programs;
    table->counts_tasks = result->is_by_program || shown.rows.items == result->programs.items;
    shown.is_by_program = table->counts_tasks;
    ordering.top = ordering.top ? ordering.top : SIZE_MAX;
    shown = order_result(&table->arena, &shown, &ordering);
    table->omission = shown.omission;
    return shown.rows;
}

void text_write_tasks(const struct report *report, const struct result *result)
{
    struct table table = {.report = report, .result = result};
    const bool is_interval = !isnan(result->time);
    const row_vec rows = ordered_rows(&table);
    if (is_interval)
        fprintf(report->out, "%s# %s s\n", report->clear_screen ? "\033[H\033[2J" : "",
                number_fixed(result->time, 9).text);
    find_columns(&table, &rows);
    if (table.columns.count) {
        add_lines(&table, &rows, false);
        add_lines(&table, &rows, true);
        fill_cells(&table);
        add_shares(&table);
        if (result->runs > 1)
            add_noise(&table);
        if (table.counts_tasks)
            add_task_counts(&table);
        measure(&table);
        write_parts(&table);
        write_legend(&table);
    }
    if (is_interval)
        fputc('\n', report->out);
    else
        write_undivided(&table, &rows);
    arena_free(&table.arena);
}
