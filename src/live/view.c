#include "live/view.h"

#include <math.h>
#include <string.h>
#include <sys/param.h>

#include "base/text.h"

enum { NOW, LOW, HIGH, FIGURE_CELLS };

static bool divides_machine(const struct board *board)
{
    return !board->has_cgroups && (board->division == BY_CPU || division_is_topology(board->division));
}

// Whether the table of lines has it. Every CPU has the same time, so that would only take room.
static bool is_tabled(const struct board *board, const struct board_column *column)
{
    const bool is_needless = column->is_cpu_time && !column->is_requested && divides_machine(board);
    return column->is_shown && !column->is_only_of_total && !is_needless;
}

static size_t leading_column(const struct board *board)
{
    for (size_t i = 0; i < board->columns.count; i++)
        if (is_tabled(board, &board->columns.items[i]))
            return i;
    return NO_INDEX;
}

static size_t column_named(const struct board *board, const char *name)
{
    for (size_t i = 0; name && i < board->columns.count; i++) {
        const struct board_column *column = &board->columns.items[i];
        if (is_tabled(board, column) && (text_equal(column->figure, name) || text_equal(column->name, name)))
            return i;
    }
    return NO_INDEX;
}

struct view view_first(const struct board *board, const char *sort, size_t top)
{
    const bool is_ranked = sort || top;
    struct view view = {.shows_figures = !board_is_divided(board),
                        .of_lines.cell = column_named(board, sort),
                        .of_figures.cell = is_ranked && !board_is_divided(board) ? NOW : NO_INDEX,
                        .top = top};
    if (view.of_lines.cell == NO_INDEX && (is_ranked || !divides_machine(board)))
        view.of_lines.cell = leading_column(board);
    return view;
}

static bool has_counted(const struct board_cell *cell, size_t age)
{
    const struct extremes extremes = board_cell_extremes(cell, age);
    return extremes.high > 0 || extremes.low < 0;
}

static bool is_idle(const struct board *board, const struct board_line *line)
{
    for (size_t i = 0; i < board->columns.count; i++)
        if (has_counted(&line->cells[i], line->age))
            return false;
    return true;
}

static const char *heading_of(struct arena *arena, const struct board *board)
{
    if (board->division == BY_NOTHING)
        return "cgroup";
    const char *unit = board->division == BY_CPU ? "CPU" : division_names[board->division];
    return board->has_cgroups ? arena_printf(arena, "%s, cgroup", unit) : unit;
}

static struct table_line line_of(const struct board_line *line, size_t traced)
{
    return (struct table_line){.name = line->name,
                               .cells = line->cells,
                               .traced = &line->cells[traced],
                               .age = line->age,
                               .is_gone = line->is_gone};
}

static struct table table_of_lines(struct arena *arena, const struct board *board, struct order order)
{
    struct table table = {.heading = heading_of(arena, board), .depth = LINE_HISTORY};
    const size_t traced = order.cell == NO_INDEX ? leading_column(board) : order.cell;
    if (traced == NO_INDEX)
        return table;
    table.traced = board->columns.items[traced].name;
    vec_each (column, &board->columns)
        if (is_tabled(board, column))
            vec_push(arena, &table.columns,
                     {column->name, column->explains_itself ? "" : column->unit,
                      (size_t)(column - board->columns.items)});
    table.lines.capacity = board->lines.count;
    table.lines.items = arena_array(arena, struct table_line, table.lines.capacity);
    vec_each (line, &board->lines)
        if (!board->hides_zeros || !is_idle(board, line))
            vec_push(arena, &table.lines, line_of(line, traced));
    table.idle = board->lines.count - table.lines.count;
    const struct table_line total = line_of(&board->total, traced);
    table.total = arena_copy(arena, &total, 1, sizeof total);
    return table;
}

static struct board_cell extreme_cell(const struct board_column *column, double value)
{
    return (struct board_cell){.value = value,
                               .status = column->was_estimated ? STATUS_SCALED : STATUS_COUNTED,
                               .is_present = !isnan(value)};
}

static struct table table_of_figures(struct arena *arena, const struct board *board)
{
    struct table table = {.heading = "event", .depth = TOTAL_HISTORY};
    vec_push(arena, &table.columns, {"now", "", NOW});
    vec_push(arena, &table.columns, {"low", "", LOW});
    vec_push(arena, &table.columns, {"high", "", HIGH});
    const size_t age = board->total.age;
    vec_each (column, &board->columns) {
        const struct board_cell *now = &board->total.cells[column - board->columns.items];
        const struct extremes extremes = board_cell_extremes(now, age);
        const struct board_cell cells[FIGURE_CELLS] = {[NOW] = *now,
                                                       [LOW] = extreme_cell(column, extremes.low),
                                                       [HIGH] = extreme_cell(column, extremes.high)};
        if (!column->is_shown || !now->is_present)
            continue;
        if (board->hides_zeros && now->value == 0 && !has_counted(now, age))
            table.idle++;
        else
            vec_push(arena, &table.lines,
                     {.name = column->name,
                      .unit = column->explains_itself ? "" : column->unit,
                      .cells = arena_copy(arena, cells, FIGURE_CELLS, sizeof *cells),
                      .traced = now,
                      .age = age});
    }
    return table;
}

// Lines without a value come last either way.
static int compare_ranks(const void *first, const void *second)
{
    const struct table_line *a = first, *b = second;
    const int by_rank = isnan(a->rank) || isnan(b->rank) ? ORDER(!!isnan(a->rank), !!isnan(b->rank))
                                                         : ORDER(a->rank, b->rank);
    return by_rank ? by_rank : ORDER(a->place, b->place);
}

static int compare_names(const void *first, const void *second)
{
    const struct table_line *a = first, *b = second;
    return text_compare(&a->name, &b->name);
}

// Figures stay in the order in which they were asked for.
static void sort_lines(struct table *table, struct order order)
{
    if (order.cell == NO_INDEX && table->total)
        vec_sort(&table->lines, compare_names);
    vec_each (line, &table->lines) {
        line->place = (size_t)(line - table->lines.items);
        const double rank = order.cell == NO_INDEX ? (double)line->place : -line->cells[order.cell].value;
        line->rank = order.is_reversed ? -rank : rank;
    }
    vec_sort(&table->lines, compare_ranks);
}

struct table view_table(struct arena *arena, const struct view *view, const struct board *board)
{
    const struct order order = view->shows_figures ? view->of_figures : view->of_lines;
    struct table table =
        view->shows_figures ? table_of_figures(arena, board) : table_of_lines(arena, board, order);
    table.age = MIN(board->total.age, table.depth);
    table.is_reversed = order.is_reversed;
    table.sorted = NO_INDEX;
    for (size_t i = 0; i < table.columns.count; i++)
        if (table.columns.items[i].cell == order.cell)
            table.sorted = i;
    sort_lines(&table, order);
    if (view->top && view->shows_figures != board_is_divided(board))
        table.lines.count = MIN(table.lines.count, view->top);
    return table;
}

// The names and the columns form a ring.
static size_t neighbour(const struct view *view, const struct board *board, size_t cell, bool to_right)
{
    const size_t count = view->shows_figures ? FIGURE_CELLS : board->columns.count;
    size_t place = cell == NO_INDEX ? count : cell;
    do
        place = (place + (to_right ? 1 : count)) % (count + 1);
    while (place < count && !view->shows_figures && !is_tabled(board, &board->columns.items[place]));
    return place == count ? NO_INDEX : place;
}

static size_t scrolled(const struct view *view, enum key key)
{
    const size_t step = key == KEY_IS_PAGE_UP || key == KEY_IS_PAGE_DOWN ? view->page : 1;
    switch (key) {
    case KEY_IS_UP:
    case KEY_IS_PAGE_UP:
        return view->first_line - MIN(view->first_line, step);
    case KEY_IS_DOWN:
    case KEY_IS_PAGE_DOWN:
        return view->first_line + step;
    case KEY_IS_BOTTOM:
        return SIZE_MAX / 2;
    case KEY_IS_TOP:
    case KEY_IS_LEFT:
    case KEY_IS_RIGHT:
    case KEY_IS_REVERSE:
    case KEY_IS_SWITCH:
    case KEY_IS_NOTES:
        return 0;
    default:
        return view->first_line;
    }
}

void view_press(struct view *view, const struct board *board, enum key key)
{
    struct order *order = view->shows_figures ? &view->of_figures : &view->of_lines;
    if (key == KEY_IS_LEFT || key == KEY_IS_RIGHT)
        *order = (struct order){.cell = neighbour(view, board, order->cell, key == KEY_IS_RIGHT)};
    else if (key == KEY_IS_REVERSE)
        order->is_reversed = !order->is_reversed;
    else if (key == KEY_IS_SWITCH && board_is_divided(board))
        view->shows_figures = !view->shows_figures;
    else if (key == KEY_IS_NOTES)
        view->shows_notes = !view->shows_notes;
    else if (key == KEY_IS_PAUSE)
        view->is_paused = !view->is_paused;
    view->first_line = scrolled(view, key);
}
