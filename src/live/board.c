#include "live/board.h"

#include <math.h>
#include <string.h>
#include <sys/param.h>

#include "base/text.h"

struct builder {
    struct board *board;
    const struct board_interval *interval;
    struct arena scratch;
    double seconds;
    VEC(char) key;
};

static const struct board_cell absent = {.value = NAN, .status = STATUS_NOT_COUNTED};

bool board_is_divided(const struct board *board)
{
    return board->division != BY_NOTHING || board->has_cgroups;
}

// An implied rate is for each second on a CPU, and would stand beside one for each second on the clock.
static bool has_column(const struct builder *builder, const struct row *row)
{
    if (builder->interval->metric_only && row->key.kind != ROW_METRIC)
        return false;
    const bool is_own_clock = row->traits.identity == IDENTITY_WALL_TIME && row->origin != ROW_REQUESTED;
    return row->display.role != ROLE_PART && !row_is_implied_rate(row) && !is_own_clock;
}

// The core type that tells the row from others of its name, or NULL.
static const char *core_type_of(const struct row *row)
{
    const char *scope = row->key.scope;
    if (text_equal(scope, row->display.perf_id) || text_equal(scope, ROW_ALL))
        return NULL;
    return row->key.kind == ROW_EVENT && row->origin == ROW_REQUESTED ? NULL : text_basename(scope);
}

// It lasts until the next call. Thousands of rows need one at each interval, so nothing is formatted.
static const char *joined(struct builder *builder, const char *const *parts, size_t count)
{
    size_t size = 0;
    for (size_t i = 0; i < count; i++)
        size += strlen(parts[i]) + 1;
    if (size > builder->key.capacity) {
        builder->key.capacity = 2 * size;
        builder->key.items = arena_alloc(&builder->scratch, builder->key.capacity, 1);
    }
    char *end = stpcpy(builder->key.items, parts[0]);
    for (size_t i = 1; i < count; i++)
        end = stpcpy(stpcpy(end, " "), parts[i]);
    return builder->key.items;
}

static struct board_column new_column(struct builder *builder, const struct row *row, const char *key)
{
    struct arena *arena = &builder->board->arena;
    const bool is_metric = row->key.kind == ROW_METRIC;
    const bool is_nanoseconds = !is_metric && row->traits.dimension == DIMENSION_NANOSECONDS;
    const bool is_rate = !is_metric && map_find_string(&builder->interval->levels, row->key.name) == NO_INDEX;
    const char *name =
        is_metric || row->traits.lacks_kernel ? row_name_with_context(arena, &row->key) : row->key.name;
    const char *core_type = core_type_of(row);
    return (struct board_column){
        .key = arena_strdup(arena, key),
        .figure = arena_strdup(arena, row->key.name),
        .name = core_type ? arena_printf(arena, "%s [%s]", name, core_type) : arena_strdup(arena, name),
        .unit = arena_printf(arena, "%s%s", is_nanoseconds ? "msec" : row->unit, is_rate ? "/s" : ""),
        .factor = is_nanoseconds ? 1e-6 : 1,
        .is_rate = is_rate,
        .is_cpu_time =
            row->traits.identity == IDENTITY_CPU_CLOCK || row->traits.identity == IDENTITY_CPUS_UTILIZED,
        .is_requested = row->origin == ROW_REQUESTED,
        .is_only_of_total = core_type != NULL,
        .explains_itself = is_metric && row->origin != ROW_REQUESTED && strchr(row->unit, ' '),
    };
}

static size_t column_of(struct builder *builder, const struct row *row)
{
    struct board *board = builder->board;
    const char *core_type = core_type_of(row);
    const char *const parts[] = {row->key.name, row->key.kind == ROW_METRIC ? row->key.context : "",
                                 core_type ? core_type : ""};
    const char *key = joined(builder, parts, LENGTH(parts));
    const size_t index = map_intern_string(&board->arena, &board->column_index, key, board->columns.count);
    if (index == board->columns.count)
        vec_push(&board->arena, &board->columns, new_column(builder, row, key));
    struct board_column *column = &board->columns.items[index];
    const bool is_refused = row->status == STATUS_NOT_SUPPORTED || row->status == STATUS_DENIED;
    column->is_shown |= !row->display.is_hidden && (!is_refused || row->origin == ROW_REQUESTED);
    column->was_estimated |= row->status == STATUS_SCALED;
    return index;
}

// By row; NO_INDEX for one that has none.
static const size_t *columns_of(struct builder *builder, const row_vec *rows)
{
    size_t *columns = arena_array(&builder->scratch, size_t, rows->count);
    for (size_t i = 0; i < rows->count; i++)
        columns[i] = has_column(builder, &rows->items[i]) ? column_of(builder, &rows->items[i]) : NO_INDEX;
    return columns;
}

static void keep_columns(struct board *board, const struct board *last)
{
    struct arena *arena = &board->arena;
    vec_each (old, &last->columns) {
        struct board_column column = *old;
        column.key = arena_strdup(arena, old->key);
        column.figure = arena_strdup(arena, old->figure);
        column.name = arena_strdup(arena, old->name);
        column.unit = arena_strdup(arena, old->unit);
        map_intern_string(arena, &board->column_index, column.key, board->columns.count);
        vec_push(arena, &board->columns, column);
    }
}

static struct board_cell cell_of(const struct builder *builder, const struct row *row, size_t index)
{
    const struct board_column *column = &builder->board->columns.items[index];
    return (struct board_cell){.value =
                                   row->value * column->factor / (column->is_rate ? builder->seconds : 1),
                               .status = row->status,
                               .alarm = row->display.alarm,
                               .is_present = true};
}

static struct board_line new_line(struct board *board, const char *name)
{
    struct board_cell *cells = arena_array(&board->arena, struct board_cell, board->columns.count);
    for (size_t i = 0; i < board->columns.count; i++)
        cells[i] = absent;
    return (struct board_line){.name = arena_strdup(&board->arena, name), .cells = cells};
}

static struct board_line *line_named(struct board *board, const char *name)
{
    const size_t index = map_intern_string(&board->arena, &board->line_index, name, board->lines.count);
    if (index == board->lines.count)
        vec_push(&board->arena, &board->lines, new_line(board, name));
    return &board->lines.items[index];
}

// NULL for a row that belongs to the total alone.
static const char *line_name_of(struct builder *builder, const struct row *row)
{
    if (builder->board->division == BY_NOTHING)
        return row->key.cgroup;
    if (text_equal(row->key.scope, ROW_ALL))
        return NULL;
    const char *const parts[] = {row->display.perf_id, row->key.cgroup};
    return row->key.cgroup ? joined(builder, parts, LENGTH(parts)) : row->display.perf_id;
}

static void fill_lines(struct builder *builder, const size_t *columns)
{
    const row_vec *rows = &builder->interval->rows;
    for (size_t i = 0; i < rows->count; i++) {
        const char *name = columns[i] == NO_INDEX ? NULL : line_name_of(builder, &rows->items[i]);
        if (!name)
            continue;
        line_named(builder->board, name)->cells[columns[i]] = cell_of(builder, &rows->items[i], columns[i]);
        builder->board->columns.items[columns[i]].is_only_of_total = false;
    }
}

// "3 CPU0/system.slice/cron.service" for column 3. The root, and no cgroup at all, are "3 CPU0".
static char *place_of(struct arena *arena, const struct row *row, size_t column)
{
    const string_vec names = text_split(arena, row->key.cgroup ? row->key.cgroup : "", "/");
    char *place = arena_printf(arena, "%zu %s", column, row->display.perf_id);
    vec_each (name, &names)
        if (**name)
            place = arena_printf(arena, "%s/%s", place, *name);
    return place;
}

static bool is_inside_another(const struct map *places, const char *place)
{
    for (const char *slash = strchr(place, '/'); slash; slash = strchr(slash + 1, '/'))
        if (map_find(places, place, (size_t)(slash - place)) != NO_INDEX)
            return true;
    return false;
}

// A cgroup's counts include those of the cgroups inside it, so only the outermost are added up. Ratios of
// several cgroups have no total.
static void fill_total(struct builder *builder, const size_t *columns)
{
    struct board *board = builder->board;
    struct arena *scratch = &builder->scratch;
    const row_vec *rows = &builder->interval->totals;
    const char **places = arena_array(scratch, const char *, rows->count);
    size_t *terms = arena_array(scratch, size_t, board->columns.count);
    struct map taken = {0};
    for (size_t i = 0; i < rows->count; i++) {
        const char *place = columns[i] == NO_INDEX ? NULL : place_of(scratch, &rows->items[i], columns[i]);
        if (place && map_add(scratch, &taken, place, strlen(place)))
            places[i] = place;
    }
    board->total = new_line(board, "total");
    for (size_t i = 0; i < rows->count; i++) {
        if (!places[i] || is_inside_another(&taken, places[i]))
            continue;
        const struct board_column *column = &board->columns.items[columns[i]];
        struct board_cell *sum = &board->total.cells[columns[i]],
                          term = cell_of(builder, &rows->items[i], columns[i]);
        if (terms[columns[i]]++) {
            term.value += sum->value;
            term.status = status_worse(term.status, sum->status);
        }
        *sum = terms[columns[i]] == 1 || column->is_rate || column->is_cpu_time ? term : absent;
    }
}

static bool is_same(double a, double b)
{
    return (float)a == (float)b || (isnan(a) && isnan(b));
}

// Most of a machine's threads sleep, so a history that never varied takes no memory.
static const float *extended(struct arena *arena, const struct board_cell *old, double value, size_t age)
{
    size_t same = 1;
    while (same < age && is_same(board_cell_before(old, same - 1), value))
        same = old->history ? same + 1 : age;
    if (same == age)
        return NULL;
    float *history = arena_array(arena, float, age);
    history[0] = (float)value;
    for (size_t i = 1; i < age; i++)
        history[i] = (float)board_cell_before(old, i - 1);
    return history;
}

static void inherit(struct board *board, struct board_line *line, const struct board *last,
                    const struct board_line *old, size_t depth)
{
    line->age = MIN(old->age + 1, depth);
    for (size_t i = 0; i < board->columns.count; i++)
        line->cells[i].history = extended(&board->arena, i < last->columns.count ? &old->cells[i] : &absent,
                                          line->cells[i].value, line->age);
}

static void fill_with_zeros(const struct board *board, struct board_line *line)
{
    for (size_t i = 0; i < board->columns.count; i++) {
        const struct board_column *column = &board->columns.items[i];
        if ((column->is_rate || column->is_cpu_time) && !isnan(board->total.cells[i].value))
            line->cells[i] = (struct board_cell){.is_present = true};
    }
}

static void inherit_lines(struct board *board, const struct board *last, bool omits_idle)
{
    vec_each (line, &board->lines)
        line->age = 1;
    vec_each (old, &last->lines) {
        const bool is_absent = map_find_string(&board->line_index, old->name) == NO_INDEX;
        if (is_absent && old->absences == LINE_LINGERS)
            continue;
        struct board_line *line = line_named(board, old->name);
        line->absences = is_absent ? old->absences + 1 : 0;
        line->is_gone = is_absent && !omits_idle;
        if (is_absent && omits_idle)
            fill_with_zeros(board, line);
        inherit(board, line, last, old, LINE_HISTORY);
    }
}

struct board board_next(const struct board *last, const struct board_interval *interval)
{
    struct board board = {.time = interval->time,
                          .division = interval->division,
                          .has_cgroups = interval->has_cgroups,
                          .hides_zeros = interval->hides_zeros};
    struct builder builder = {.board = &board, .interval = interval, .seconds = interval->time - last->time};
    board.starts[0] = last->time;
    memcpy(board.starts + 1, last->starts, sizeof board.starts - sizeof *board.starts);
    keep_columns(&board, last);
    const size_t *total_columns = columns_of(&builder, &interval->totals);
    const size_t *columns = columns_of(&builder, &interval->rows);
    fill_total(&builder, total_columns);
    fill_lines(&builder, columns);
    inherit(&board, &board.total, last, &last->total, TOTAL_HISTORY);
    inherit_lines(&board, last, interval->omits_idle);
    arena_free(&builder.scratch);
    return board;
}

struct extremes board_cell_extremes(const struct board_cell *cell, size_t intervals)
{
    struct extremes extremes = {cell->value, cell->value};
    for (size_t i = 1; cell->history && i < intervals; i++) {
        const double value = cell->history[i];
        if (isnan(extremes.low) || value < extremes.low)
            extremes.low = value;
        if (isnan(extremes.high) || value > extremes.high)
            extremes.high = value;
    }
    return extremes;
}
