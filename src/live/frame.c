#include "live/frame.h"

#include <math.h>
#include <string.h>
#include <sys/param.h>

#include "base/columns.h"
#include "base/text.h"
#include "live/glyphs.h"
#include "report/readable.h"

struct painter {
    struct arena *arena;
    struct window window;
    const struct captions *captions;
    struct table table;
    struct fit fit;
    piece_vec pieces;
    bool shows_estimate, shows_uncounted, shows_unsupported;
};

// The text must be escaped. Returns where it ends.
static size_t put(struct painter *painter, size_t x, size_t y, const char *text, enum ink ink)
{
    if (x < painter->window.width && y < painter->window.height && *text)
        vec_push(painter->arena, &painter->pieces,
                 {x, y, columns_head(painter->arena, text, painter->window.width - x), ink});
    return x + columns_of(text);
}

static const char *fitted(const struct painter *painter, const char *text, size_t width)
{
    const bool unicode = painter->window.unicode;
    return columns_shorten(painter->arena, glyphs_escape(painter->arena, text, unicode), width,
                           unicode ? "…" : "..");
}

static void put_in_column(struct painter *painter, const struct fitted_column *column, size_t y,
                          const char *text, enum ink ink)
{
    const char *shown = fitted(painter, text, column->width);
    put(painter, column->x + column->width - columns_of(shown), y, shown, ink);
}

static void fill(struct painter *painter, size_t x, size_t y, size_t width, enum ink ink)
{
    put(painter, x, y, arena_printf(painter->arena, "%*s", (int)width, ""), ink);
}

static const char *duration_text(struct arena *arena, double seconds)
{
    if (seconds < 0.99)
        return arena_printf(arena, "%.0f ms", seconds * 1000);
    if (seconds < 10)
        return arena_printf(arena, "%.2g s", seconds);
    return seconds < 600 ? arena_printf(arena, "%.0f s", seconds)
                         : arena_printf(arena, "%.0f min", seconds / 60);
}

static void paint_title(struct painter *painter, const struct board *board, const struct view *view)
{
    enum { WIDTH_FOR_INTERVAL = 60 };
    const size_t width = painter->window.width;
    const unsigned long seconds = (unsigned long)board->time;
    const char *clock =
        arena_printf(painter->arena, "%lu:%02lu:%02lu", seconds / 3600, seconds / 60 % 60, seconds % 60);
    if (width >= WIDTH_FOR_INTERVAL)
        clock = arena_printf(painter->arena, "every %s  %s",
                             duration_text(painter->arena, painter->captions->interval_seconds), clock);
    const char *state = view->is_paused ? " PAUSED " : "";
    const size_t clock_x = width - strlen(clock), state_x = clock_x - 1 - strlen(state);
    const size_t x = put(painter, 0, 0, "xstat ", INK_STRONG);
    put(painter, x, 0, fitted(painter, painter->captions->title, state_x - MIN(state_x, x + 1)), INK_PLAIN);
    put(painter, state_x, 0, state, INK_SORTED);
    put(painter, clock_x, 0, clock, INK_PLAIN);
}

static const char *arrow(const struct painter *painter, bool is_falling)
{
    static const char arrows[][2][4] = {{"+", "-"}, {"▲", "▼"}};
    return arrows[painter->window.unicode][is_falling];
}

static void paint_column_heading(struct painter *painter, const struct fitted_column *column, size_t name_y,
                                 bool is_sorted)
{
    const enum ink ink = is_sorted ? INK_SORTED : INK_HEADING;
    for (size_t y = 1; is_sorted && y <= painter->fit.heading_rows; y++)
        fill(painter, column->x - 1, y, column->width + 2, ink);
    put_in_column(painter, column, name_y - 1, column->above, ink);
    put_in_column(painter, column, name_y, column->name, ink);
    put_in_column(painter, column, name_y + 1, column->unit, ink);
    if (is_sorted)
        put(painter, column->x + column->width, name_y, arrow(painter, !painter->table.is_reversed), ink);
}

static size_t history_span(const struct painter *painter)
{
    return MIN(painter->fit.history_width, painter->table.age);
}

static void paint_headings(struct painter *painter, const struct board *board)
{
    const struct table *table = &painter->table;
    const struct fit *fit = &painter->fit;
    const size_t name_y = fit->heading_rows - fit->has_unit_row;
    for (size_t y = 1; y <= fit->heading_rows; y++)
        fill(painter, 0, y, painter->window.width, INK_HEADING);
    const bool is_by_name = table->sorted == NO_INDEX;
    const enum ink ink = is_by_name ? INK_SORTED : INK_HEADING;
    const size_t x = put(painter, 0, name_y, fitted(painter, table->heading, fit->name_width - 1), ink);
    if (is_by_name && table->total)
        put(painter, x, name_y, arrow(painter, table->is_reversed), ink);
    for (size_t i = 0; i < fit->columns.count; i++)
        paint_column_heading(painter, &fit->columns.items[i], name_y, fit->first_column + i == table->sorted);
    if (!history_span(painter))
        return;
    const double seconds = board->time - board->starts[history_span(painter) - 1];
    const char *span = arena_printf(painter->arena, "last %s", duration_text(painter->arena, seconds));
    put(painter, fit->history_x, fit->heading_rows, fitted(painter, span, fit->history_width), INK_HEADING);
    if (table->traced)
        put(painter, fit->history_x, name_y, fitted(painter, table->traced, fit->history_width), INK_HEADING);
}

static void paint_cell(struct painter *painter, const struct fitted_column *column, size_t y,
                       const struct board_cell *cell, enum ink ink)
{
    painter->shows_estimate |= cell->is_present && cell->status == STATUS_SCALED;
    painter->shows_uncounted |= cell->is_present && cell->status == STATUS_NOT_COUNTED;
    painter->shows_unsupported |= cell->status == STATUS_NOT_SUPPORTED;
    if (isnan(cell->value) || cell->value == 0)
        ink = INK_FAINT;
    else if (cell->alarm == ALARM_HIGH)
        ink = INK_ALARM;
    else if (cell->status == STATUS_SCALED)
        ink = INK_ESTIMATE;
    put_in_column(painter, column, y, glyphs_number(cell).text, ink);
}

static double highest_of(const struct painter *painter, const struct table_line *line)
{
    return board_cell_extremes(line->traced, MIN(line->age, history_span(painter))).high;
}

static void paint_line(struct painter *painter, const struct table_line *line, size_t y, double high,
                       enum ink ink)
{
    const struct fit *fit = &painter->fit;
    put(painter, 0, y, fitted(painter, line->name, fit->name_width), line->is_gone ? INK_FAINT : ink);
    if (line->unit)
        put(painter, fit->name_width + 1, y, fitted(painter, line->unit, fit->unit_width), INK_FAINT);
    for (size_t i = 0; i < fit->columns.count; i++) {
        const size_t cell = painter->table.columns.items[fit->first_column + i].cell;
        paint_cell(painter, &fit->columns.items[i], y, &line->cells[cell], ink);
    }
    if (line->is_gone)
        put_in_column(painter, fit->columns.items, y, "gone", INK_FAINT);
    put(painter, fit->history_x, y,
        glyphs_sparkline(painter->arena, line->traced, line->age, history_span(painter), high,
                         painter->window.unicode),
        INK_HISTORY);
}

// Histories of one figure share a scale, so that they can be compared.
static void paint_lines(struct painter *painter)
{
    const struct table *table = &painter->table;
    const struct fit *fit = &painter->fit;
    size_t y = 1 + fit->heading_rows;
    if (table->total)
        paint_line(painter, table->total, y++, highest_of(painter, table->total), INK_STRONG);
    double shared_high = 0;
    for (size_t i = 0; i < fit->lines; i++) {
        const double high = highest_of(painter, &table->lines.items[fit->first_line + i]);
        shared_high = high > shared_high ? high : shared_high;
    }
    for (size_t i = 0; i < fit->lines; i++) {
        const struct table_line *line = &table->lines.items[fit->first_line + i];
        paint_line(painter, line, y++, table->traced ? shared_high : highest_of(painter, line), INK_PLAIN);
    }
}

static void paint_notes(struct painter *painter)
{
    const string_vec *notes = painter->captions->notes;
    const size_t rows = painter->fit.note_rows, width = painter->window.width;
    for (size_t i = 0; i < rows; i++) {
        const char *first_line =
            text_split(painter->arena, notes->items[notes->count - rows + i], "\n").items[0];
        const char *note = glyphs_escape(painter->arena, first_line, painter->window.unicode);
        if (columns_of(note) > width)
            note = arena_printf(painter->arena, "%s...",
                                columns_head(painter->arena, note, width - strlen("...")));
        put(painter, 0, painter->window.height - 2 - rows + i, note, INK_FAINT);
    }
}

// Adds the escaped text in pieces that fit, broken at spaces where it has any.
static void add_wrapped(const struct painter *painter, string_vec *lines, const char *text)
{
    while (*text) {
        size_t length = strlen(columns_head(painter->arena, text, painter->window.width));
        const char *space = text[length] ? memrchr(text, ' ', length + 1) : NULL;
        if (space && space > text)
            length = (size_t)(space - text);
        vec_push(painter->arena, lines, arena_strndup(painter->arena, text, length));
        text += length + (text[length] == ' ');
    }
}

static void paint_whole_notes(struct painter *painter, struct view *view)
{
    string_vec lines = {0};
    vec_each (note, painter->captions->notes) {
        const string_vec parts = text_split(painter->arena, *note, "\n");
        vec_push(painter->arena, &lines, "");
        vec_each (part, &parts)
            add_wrapped(painter, &lines, glyphs_escape(painter->arena, *part, painter->window.unicode));
    }
    const size_t title_and_keys = 2;
    view->page = MIN(painter->window.height - title_and_keys, lines.count);
    view->first_line = MIN(view->first_line, lines.count - view->page);
    for (size_t i = 0; i < view->page; i++)
        put(painter, 0, 1 + i, lines.items[view->first_line + i], INK_PLAIN);
}

static void paint_status(struct painter *painter)
{
    struct arena *arena = painter->arena;
    const struct table *table = &painter->table;
    const struct fit *fit = &painter->fit;
    const size_t held = painter->captions->held_bytes;
    const struct {
        bool applies;
        const char *text;
    } remarks[] = {
        {painter->shows_estimate, "~ estimate"},
        {painter->shows_uncounted, "- not counted"},
        {painter->shows_unsupported, "n/a not supported"},
        {fit->lines < table->lines.count, arena_printf(arena, "rows %zu-%zu of %zu", fit->first_line + 1,
                                                       fit->first_line + fit->lines, table->lines.count)},
        {fit->columns.count < table->columns.count,
         arena_printf(arena, "columns %zu-%zu of %zu", fit->first_column + 1,
                      fit->first_column + fit->columns.count, table->columns.count)},
        {table->idle > 0, arena_printf(arena, "%zu idle", table->idle)},
        {held > 0,
         arena_printf(arena, "%s of output held", readable_value((double)held, DIMENSION_BYTES).text)},
    };
    size_t x = 0;
    for (size_t i = 0; i < LENGTH(remarks); i++)
        if (remarks[i].applies && x + strlen(remarks[i].text) <= painter->window.width)
            x = put(painter, x, painter->window.height - 2, remarks[i].text, INK_PLAIN) + FIT_GAP + 1;
}

// The most needed come first, as a narrow window shows only those.
static void paint_keys(struct painter *painter, const struct board *board, const struct view *view)
{
    const bool unicode = painter->window.unicode;
    const struct {
        const char *key, *action;
    } keys[] = {
        {"q", painter->captions->has_command ? "leave" : "quit"},
        {unicode ? "←→" : "<>", "sort"},
        {"r", "reverse"},
        {"p", view->is_paused ? "resume" : "pause"},
        {unicode ? "↑↓" : "jk", "scroll"},
        {board_is_divided(board) ? "e" : NULL, view->shows_figures ? "rows" : "events"},
        {painter->captions->notes->count ? "n" : NULL, view->shows_notes ? "table" : "notes"},
    };
    const size_t y = painter->window.height - 1;
    for (size_t i = 0, x = 0; i < LENGTH(keys); i++) {
        if (!keys[i].key)
            continue;
        if (x + columns_of(keys[i].key) + 1 + strlen(keys[i].action) > painter->window.width)
            return;
        x = put(painter, x, y, keys[i].key, INK_KEY);
        x = put(painter, x + 1, y, keys[i].action, INK_PLAIN) + FIT_GAP;
    }
}

static void paint_table(struct painter *painter, const struct board *board, struct view *view)
{
    painter->table = view_table(painter->arena, view, board);
    painter->fit =
        fit_table(painter->arena, &painter->table, view, painter->window, painter->captions->notes->count);
    view->first_line = painter->fit.first_line;
    view->first_column = painter->fit.first_column;
    view->page = painter->fit.page;
    paint_headings(painter, board);
    paint_lines(painter);
    paint_notes(painter);
    if (painter->fit.has_status)
        paint_status(painter);
}

piece_vec frame_make(struct arena *arena, const struct board *board, struct view *view,
                     const struct captions *captions, struct window window)
{
    struct painter painter = {.arena = arena, .window = window, .captions = captions};
    if (window.width < FIT_WIDTH_MIN || window.height < FIT_HEIGHT_MIN) {
        put(&painter, 0, 0, "too small", INK_PLAIN);
        if (window.height > 1)
            paint_keys(&painter, board, view);
        return painter.pieces;
    }
    paint_title(&painter, board, view);
    view->shows_notes &= captions->notes->count > 0;
    if (view->shows_notes)
        paint_whole_notes(&painter, view);
    else if (board->total.age)
        paint_table(&painter, board, view);
    else
        put(&painter, 0, 2, "Counting...", INK_FAINT);
    paint_keys(&painter, board, view);
    return painter.pieces;
}
