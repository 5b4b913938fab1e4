#include "report/order.h"

#include <math.h>

#include "base/map.h"
#include "base/text.h"
#include "judge/history.h"
#include "report/perf_lines.h"

// Rows that move as one: a scope's, or an event with its parts and rates.
struct block {
    size_t league; // it is ranked only against the blocks of its league
    double value;
    index_vec rows;
};

struct ranking {
    struct arena *arena;
    const struct result *result;
    const struct row *key; // a row of the figure to sort by, or NULL
    VEC(struct block) blocks;
    index_vec unranked;
    index_vec shown;
    size_t left_out;
};

const struct row *order_find_named(const row_vec *rows, const char *name)
{
    vec_each (row, rows)
        if (row->key.kind != ROW_FUNCTION && text_equal(row->key.name, name))
            return row;
    vec_each (row, rows)
        if (limit_covers(&(struct limit){.name = name}, row))
            return row;
    return NULL;
}

static bool has_scopes(const struct result *result)
{
    return result->division != BY_NOTHING || perf_has_cgroups(result);
}

// The wall time, for one, is that of no CPU or cgroup.
static bool is_in_a_scope(const struct result *result, const struct row *row)
{
    if (result->merged)
        return merged_row_is_of_file(row);
    return row->key.cgroup || (result->division != BY_NOTHING && !text_equal(row->key.scope, ROW_ALL) &&
                               !text_equal(row->display.perf_id, ROW_ALL) &&
                               !text_equal(row->display.perf_id, ROW_UNATTRIBUTED));
}

static bool takes_part(const struct result *result, const struct row *row, bool by_scope)
{
    return perf_is_in_table(result, row) && (!by_scope || is_in_a_scope(result, row));
}

static const struct row *find_first(const struct result *result, enum row_kind kind, bool by_scope)
{
    vec_each (row, &result->rows)
        if (row->key.kind == kind && takes_part(result, row, by_scope) && status_has_value(row->status) &&
            (kind == ROW_EVENT || perf_metric_has_column(row)))
            return row;
    return NULL;
}

static const struct row *find_key(const struct result *result, const struct ordering *ordering, bool by_scope)
{
    if (ordering->name)
        return order_find_named(&result->rows, ordering->name);
    const struct row *event = find_first(result, ROW_EVENT, by_scope);
    const struct row *metric = find_first(result, ROW_METRIC, by_scope);
    return metric && (ordering->prefers_metrics || !event) ? metric : event;
}

static double value_of(const struct row *row)
{
    return status_has_value(row->status) && !isnan(row->value) ? row->value : -INFINITY;
}

bool order_is_key(const struct row *key, const struct row *row)
{
    return key && row->key.kind == key->key.kind && text_equal(row->key.name, key->key.name) &&
           (row->key.kind == ROW_EVENT || text_equal(row->key.context, key->key.context));
}

// A scope may hold the figure more than once, as a total and its parts; the largest stands for it.
static void gather_scopes(struct ranking *ranking)
{
    struct arena *arena = ranking->arena;
    const row_vec *rows = &ranking->result->rows;
    struct map scopes = {0};
    for (size_t i = 0; i < rows->count; i++) {
        const struct row *row = &rows->items[i];
        if (!takes_part(ranking->result, row, true)) {
            vec_push(arena, &ranking->unranked, i);
            continue;
        }
        const char *scope = row->display.perf_id;
        if (row->key.cgroup)
            scope = arena_printf(arena, "%s %s", scope, row->key.cgroup);
        const size_t index = map_intern_string(arena, &scopes, scope, ranking->blocks.count);
        if (index >= ranking->blocks.count)
            vec_push(arena, &ranking->blocks, {.value = -INFINITY});
        struct block *block = &ranking->blocks.items[index];
        vec_push(arena, &block->rows, i);
        if (order_is_key(ranking->key, row) && value_of(row) > block->value)
            block->value = value_of(row);
    }
}

// A metric that was asked for is a figure of its own, and does not go when its event does.
static bool goes_with_event(const struct row *row)
{
    return row->display.role == ROLE_PART || (row->display.follows_event && row->origin != ROW_REQUESTED);
}

// Metrics have little in common, so they are ranked only on request. A top-down tree has its own order.
static bool is_ranked(const struct ranking *ranking, const struct row *row)
{
    const struct row *key = ranking->key;
    if (row->key.kind != ROW_METRIC)
        return perf_is_in_table(ranking->result, row);
    return key && key->key.kind == ROW_METRIC && text_equal(key->unit, row->unit) &&
           !row->traits.topdown_level;
}

static size_t league_of(struct arena *arena, struct map *leagues, const struct row *row)
{
    return map_intern_string(arena, leagues, arena_printf(arena, "%d %s", row->key.kind, row->unit),
                             leagues->count);
}

static void gather_figures(struct ranking *ranking)
{
    struct arena *arena = ranking->arena;
    const row_vec *rows = &ranking->result->rows;
    struct map leagues = {0};
    if (ranking->key)
        league_of(arena, &leagues, ranking->key);
    size_t event_block = NO_INDEX;
    for (size_t i = 0; i < rows->count; i++) {
        const struct row *row = &rows->items[i];
        size_t block = goes_with_event(row) ? event_block : NO_INDEX;
        if (!goes_with_event(row) && is_ranked(ranking, row)) {
            block = ranking->blocks.count;
            vec_push(arena, &ranking->blocks,
                     {.league = league_of(arena, &leagues, row), .value = value_of(row)});
        }
        if (row->key.kind == ROW_EVENT)
            event_block = block;
        index_vec *home = block == NO_INDEX ? &ranking->unranked : &ranking->blocks.items[block].rows;
        vec_push(arena, home, i);
    }
}

static int by_rank(const void *left, const void *right)
{
    const struct block *a = left, *b = right;
    if (a->league != b->league)
        return ORDER(a->league, b->league);
    return a->value != b->value ? ORDER(b->value, a->value) : ORDER(a->rows.items[0], b->rows.items[0]);
}

static struct ranking rank(struct arena *arena, const struct result *result, const struct ordering *ordering)
{
    const bool by_scope = has_scopes(result);
    struct ranking ranking = {.arena = arena, .result = result, .key = find_key(result, ordering, by_scope)};
    if (by_scope)
        gather_scopes(&ranking);
    else
        gather_figures(&ranking);
    vec_sort(&ranking.blocks, by_rank);
    size_t place = 0;
    vec_each (block, &ranking.blocks) {
        place = place && block[-1].league == block->league ? place + 1 : 1;
        if (ordering->top && place > ordering->top)
            ranking.left_out++;
        else
            vec_each (row, &block->rows)
                vec_push(arena, &ranking.shown, *row);
    }
    vec_each (row, &ranking.unranked)
        vec_push(arena, &ranking.shown, *row);
    return ranking;
}

static const char *block_noun(const struct result *result)
{
    if (result->merged)
        return "file";
    if (result->division == BY_NOTHING)
        return perf_has_cgroups(result) ? "cgroup" : "row";
    if (perf_has_cgroups(result))
        return "scope";
    if (result->is_by_program)
        return result->division == BY_PROCESS ? "program" : "name";
    return result->division == BY_CPU ? "CPU" : division_names[result->division];
}

static const char *omission_of(const struct ranking *ranking, const struct ordering *ordering)
{
    if (!ranking->left_out)
        return NULL;
    const char *noun = block_noun(ranking->result), *plural = text_ends_with(noun, "s") ? "es" : "s";
    const char *what = arena_printf(ranking->arena, "%zu %s%s", ranking->left_out, noun,
                                    ranking->left_out == 1 ? "" : plural);
    if (ordering->fits_screen)
        return arena_printf(ranking->arena, "No room for another %s; --top N shows N.", what);
    return arena_printf(ranking->arena, "--top %zu leaves out %s.", ordering->top, what);
}

struct result order_result(struct arena *arena, const struct result *result, const struct ordering *ordering)
{
    struct result shown = *result;
    if (!ordering_is_wanted(ordering))
        return shown;
    const struct ranking ranking = rank(arena, result, ordering);
    shown.rows = (row_vec){0};
    vec_each (index, &ranking.shown) {
        vec_push(arena, &shown.rows, result->rows.items[*index]);
        const bool has_moved = index == ranking.shown.items || index[-1] + 1 != *index;
        if (has_moved && !goes_with_event(vec_last(&shown.rows)))
            vec_last(&shown.rows)->display.follows_event = false;
    }
    shown.omission = omission_of(&ranking, ordering);
    if (!shown.omission)
        return shown;
    string_vec *notes = arena_new(arena, string_vec);
    vec_push(arena, notes, shown.omission);
    vec_each (note, result->notes)
        vec_push(arena, notes, *note);
    shown.notes = notes;
    return shown;
}

const struct row *order_key(const struct result *result, const struct ordering *ordering)
{
    return ordering_is_wanted(ordering) ? find_key(result, ordering, has_scopes(result)) : NULL;
}

// Those that the last side lacks have no rank, and follow the others.
static index_vec order_figures(const struct ranking *ranking, const struct comparison *comparison)
{
    const row_vec *rows = &ranking->result->rows;
    const struct compared_figure **by_row =
        arena_array(ranking->arena, const struct compared_figure *, rows->count);
    index_vec order = {0};
    const size_t last = comparison->sides.count - 1;
    vec_each (figure, &comparison->figures)
        if (figure->sides[last].row)
            by_row[figure->sides[last].row - rows->items] = figure;
    vec_each (row, &ranking->shown)
        if (by_row[*row])
            vec_push(ranking->arena, &order, (size_t)(by_row[*row] - comparison->figures.items));
    for (size_t i = 0; i < comparison->figures.count; i++)
        if (!comparison->figures.items[i].sides[last].row)
            vec_push(ranking->arena, &order, i);
    return order;
}

struct comparison order_comparison(struct arena *arena, const struct comparison *comparison,
                                   const struct ordering *ordering)
{
    struct comparison shown = *comparison;
    if (!ordering_is_wanted(ordering))
        return shown;
    const struct ranking ranking = rank(arena, vec_last(&comparison->sides)->result, ordering);
    const index_vec order = order_figures(&ranking, comparison);
    shown.omission = omission_of(&ranking, ordering);
    shown.figures = (__typeof__(shown.figures)){0};
    vec_each (figure, &order)
        vec_push(arena, &shown.figures, comparison->figures.items[*figure]);
    if (!comparison->history)
        return shown;
    struct trend *trends = arena_array(arena, struct trend, order.count);
    for (size_t i = 0; i < order.count; i++)
        trends[i] = comparison->history->trends[order.items[i]];
    struct history *history = arena_copy(arena, comparison->history, 1, sizeof *history);
    history->trends = trends;
    shown.history = history;
    return shown;
}

bool order_check_name(const struct ordering *ordering, const row_vec *rows, struct error *error)
{
    if (!ordering->name || order_find_named(rows, ordering->name))
        return true;
    struct nearest nearest = {.typed = ordering->name};
    vec_each (row, rows)
        if (row->key.kind != ROW_FUNCTION)
            nearest_offer(&nearest, row->key.name);
    error_set(error, "--sort: there is no event or metric '%.100s' among the rows", ordering->name);
    if (nearest.best)
        return remedy(error, "did you mean '%s'?", nearest.best);
    return remedy(error, "name one that is shown without --sort; -e and -M add others");
}
