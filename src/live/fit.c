#include "live/fit.h"

#include <string.h>
#include <sys/param.h>

#include "base/columns.h"
#include "base/text.h"
#include "live/glyphs.h"

enum {
    NAME_WIDTH_MIN = 8,
    HEADING_WIDTH_MAX = 24,
    UNIT_WIDTH_MAX = 16,
    HISTORY_WIDTH_MIN = 10,
    HISTORY_WIDTH_GOOD = 30,
    WIDTH_FOR_HISTORY = 48,
    HEIGHT_FOR_STATUS = 8,
    HEIGHT_FOR_WRAPPING = 10,
    HEIGHT_FOR_NOTES = 14,
    NOTES_MAX = 2,
};

// Breaks the name after the punctuation that is nearest to its middle.
static void wrap(struct arena *arena, struct fitted_column *column)
{
    const char *name = column->name;
    const size_t length = strlen(name);
    size_t best = 0;
    for (size_t at = 1; at < length && length > GLYPHS_NUMBER_WIDTH; at++)
        if (strchr("-_:./ ", name[at - 1]) && MAX(at, length - at) < MAX(best, length - best))
            best = at;
    column->above = text_trim(arena, name, best);
    column->name = name + best;
}

// One for each of the table's, not yet placed.
static struct fitted_column *measure_columns(struct arena *arena, const struct table *table, bool wraps,
                                             bool unicode)
{
    struct fitted_column *all = arena_array(arena, struct fitted_column, table->columns.count);
    for (size_t i = 0; i < table->columns.count; i++) {
        struct fitted_column *column = &all[i];
        *column = (struct fitted_column){.above = "",
                                         .name = glyphs_escape(arena, table->columns.items[i].name, unicode),
                                         .unit = glyphs_escape(arena, table->columns.items[i].unit, unicode)};
        if (wraps)
            wrap(arena, column);
        const size_t name_width = MAX(columns_of(column->above), columns_of(column->name));
        const size_t heading_width = MAX(name_width, columns_of(column->unit));
        column->width = MAX(MIN(heading_width, HEADING_WIDTH_MAX), GLYPHS_NUMBER_WIDTH);
    }
    return all;
}

static size_t width_of(const struct fitted_column *all, size_t first, size_t end)
{
    size_t width = 0;
    for (size_t i = first; i < end; i++)
        width += FIT_GAP + all[i].width;
    return width;
}

// All names count, so that the columns stay where they are as lines change places.
static void measure_names(struct arena *arena, const struct table *table, bool unicode, struct fit *fit)
{
    fit->name_width = MAX(strlen(table->heading) + 1, NAME_WIDTH_MIN);
    vec_each (line, &table->lines) {
        const char *at = line->name;
        while (*at >= ' ' && *at <= '~')
            at++;
        const size_t width =
            *at ? columns_of(glyphs_escape(arena, line->name, unicode)) : (size_t)(at - line->name);
        fit->name_width = MAX(fit->name_width, width);
        if (line->unit)
            fit->unit_width = MAX(fit->unit_width, MIN(strlen(line->unit), UNIT_WIDTH_MAX));
    }
}

static size_t first_column_of(const struct table *table, const struct fitted_column *all, size_t first,
                              size_t room)
{
    if (table->sorted == NO_INDEX)
        return 0;
    first = MIN(first, table->sorted);
    while (first < table->sorted && width_of(all, first, table->sorted + 1) > room)
        first++;
    while (first && width_of(all, first - 1, table->columns.count) <= room)
        first--;
    return first;
}

// As many as fit in `room`, and at least one. Returns their width.
static size_t choose_columns(struct arena *arena, const struct table *table, const struct fitted_column *all,
                             size_t room, struct fit *fit)
{
    size_t used = 0;
    for (size_t i = fit->first_column; i < table->columns.count; i++) {
        struct fitted_column column = all[i];
        if (used && used + FIT_GAP + column.width > room)
            break;
        column.x = used + FIT_GAP;
        column.width = MIN(column.width, room - column.x);
        used = column.x + column.width;
        vec_push(arena, &fit->columns, column);
    }
    return used;
}

// Names are sure of a fifth of the width, and history of a little. Columns come next, then the rest of the
// names, and history takes what is left.
static void fit_across(struct arena *arena, const struct table *table, const struct view *view,
                       struct window window, struct fit *fit)
{
    measure_names(arena, table, window.unicode, fit);
    fit->unit_width = MIN(fit->unit_width, window.width / 4);
    const size_t units = fit->unit_width ? 1 + fit->unit_width : 0;
    const struct fitted_column *all = measure_columns(arena, table, false, window.unicode);
    const size_t unwrapped = fit->name_width + units + width_of(all, 0, table->columns.count);
    if (window.height >= HEIGHT_FOR_WRAPPING && unwrapped + FIT_GAP + HISTORY_WIDTH_GOOD > window.width)
        all = measure_columns(arena, table, true, window.unicode);
    const size_t history = window.width >= WIDTH_FOR_HISTORY ? FIT_GAP + HISTORY_WIDTH_MIN : 0;
    const size_t shared = window.width - units - history;
    const size_t room = shared - MIN(fit->name_width, MAX(window.width / 5, NAME_WIDTH_MIN));
    fit->first_column = first_column_of(table, all, view->first_column, room);
    const size_t used = choose_columns(arena, table, all, room, fit);
    fit->name_width = MIN(fit->name_width, shared - used);
    vec_each (column, &fit->columns)
        column->x += fit->name_width + units;
    fit->history_x = fit->name_width + units + used + FIT_GAP;
    fit->history_width = history ? MIN(window.width - fit->history_x, table->depth) : 0;
}

struct fit fit_table(struct arena *arena, const struct table *table, const struct view *view,
                     struct window window, size_t notes)
{
    struct fit fit = {.has_unit_row = table->total != NULL,
                      .has_status = window.height >= HEIGHT_FOR_STATUS,
                      .note_rows = window.height >= HEIGHT_FOR_NOTES ? MIN(notes, NOTES_MAX) : 0};
    fit_across(arena, table, view, window, &fit);
    bool is_wrapped = false;
    vec_each (column, &fit.columns)
        is_wrapped |= *column->above != '\0';
    fit.heading_rows = 1U + is_wrapped + fit.has_unit_row;
    const size_t title_and_keys = 2;
    fit.page = window.height - title_and_keys - fit.heading_rows - (table->total != NULL) - fit.note_rows -
               fit.has_status;
    fit.lines = MIN(fit.page, table->lines.count);
    fit.first_line = MIN(view->first_line, table->lines.count - fit.lines);
    return fit;
}
