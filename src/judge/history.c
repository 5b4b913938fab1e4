#include "judge/history.h"

#include <math.h>
#include <sys/param.h>

#include "base/map.h"
#include "judge/comparable.h"

static struct map index_figures(struct arena *arena, const struct comparison *comparison)
{
    row_vec rows = {0};
    vec_each (figure, &comparison->figures)
        vec_push(arena, &rows, *figure->row);
    const struct row_id *ids = row_ids(arena, &rows);
    struct map figures = {0};
    for (size_t i = 0; i < rows.count; i++)
        map_intern(arena, &figures, ids[i].bytes, ids[i].size, i);
    return figures;
}

static void place_rows(const struct history *history, const struct map *figures, size_t side)
{
    const struct result *result = history->sides.items[side].result;
    if (!result)
        return;
    struct arena scratch = {0};
    const struct row_id *ids = row_ids(&scratch, &result->rows);
    for (size_t i = 0; i < result->rows.count; i++) {
        const size_t figure = map_find(figures, ids[i].bytes, ids[i].size);
        if (figure != NO_INDEX)
            history->trends[figure].points[side].row = &result->rows.items[i];
    }
    arena_free(&scratch);
}

// Why a result has no value for the figure, whatever the other results have; or NULL.
static const char *absence(struct arena *arena, const struct compared_figure *figure,
                           const struct result *result, const struct row *row)
{
    if (!result)
        return "the file has no result of this benchmark";
    if (result->failure)
        return result->failure;
    if (!row)
        return "it was not measured";
    if (!status_has_value(row->status))
        return arena_printf(arena, "it is %s", status_names[row->status]);
    if (!comparison_row_is_complete(row))
        return "it is missing from a run";
    if (row->traits.is_at_once != figure->row->traits.is_at_once)
        return "one peak_memory is the largest process's, and the other that of all together";
    return NULL;
}

static int largest_first(const void *a, const void *b)
{
    const struct step *one = a, *other = b;
    const int order = ORDER(fabs(step_change(other)), fabs(step_change(one)));
    return order ? order : ORDER(one->result, other->result);
}

// The figure's first point is the baseline, which every other must be comparable with.
static void fill_points(struct arena *arena, const struct history *history,
                        const struct compared_figure *figure, struct trend *trend)
{
    const struct result *base = NULL;
    const struct row *base_row = NULL;
    for (size_t side = 0; side < history->sides.count; side++) {
        const struct result *result = history->sides.items[side].result;
        struct trend_point *point = &trend->points[side];
        point->gap = absence(arena, figure, result, point->row);
        if (!point->gap && base)
            point->gap = comparable_sides(arena, base, result);
        if (!point->gap && base)
            point->gap = comparable_rows(arena, base, base_row, result, point->row);
        if (point->gap) {
            point->row = NULL;
            continue;
        }
        const double_vec samples = row_samples(point->row);
        point->summary = statistics_summary(&samples, comparison_centre(point->row));
        if (!trend->valued++) {
            base = result;
            base_row = point->row;
        }
    }
}

static void find_steps(struct arena *arena, const struct history *history, struct trend *trend, double alpha)
{
    struct arena scratch = {0};
    VEC(struct level) levels = {0};
    enum centre centre = CENTRE_TRIMMED;
    for (size_t side = 0; side < history->sides.count; side++) {
        const struct row *row = trend->points[side].row;
        if (!row)
            continue;
        vec_push(&scratch, &levels, {side, row_samples(row)});
        centre = comparison_centre(row);
    }
    trend->steps = steps_find(arena, levels.items, levels.count, centre, alpha);
    vec_sort(&trend->steps, largest_first);
    arena_free(&scratch);
}

const struct history *history_make(struct arena *arena, const struct comparison *comparison,
                                   const struct side *sides, size_t count)
{
    if (count < HISTORY_FEWEST)
        return NULL;
    const size_t figure_count = comparison->figures.count;
    struct history *history = arena_new(arena, struct history);
    history->trends = arena_array(arena, struct trend, figure_count);
    for (size_t i = 0; i < figure_count; i++)
        history->trends[i].points = arena_array(arena, struct trend_point, count);

    struct arena scratch = {0};
    const struct map figures = index_figures(&scratch, comparison);
    for (size_t side = 0; side < count; side++) {
        vec_push(arena, &history->sides, sides[side]);
        place_rows(history, &figures, side);
    }
    arena_free(&scratch);

    size_t valued = 0;
    for (size_t i = 0; i < figure_count; i++) {
        fill_points(arena, history, &comparison->figures.items[i], &history->trends[i]);
        valued += history->trends[i].valued > 0;
    }
    for (size_t i = 0; i < figure_count; i++)
        find_steps(arena, history, &history->trends[i], comparison->alpha / (double)MAX(valued, 1));
    return history;
}

const struct trend *history_trend(const struct comparison *comparison, const struct compared_figure *figure)
{
    if (!comparison->history)
        return NULL;
    const struct trend *trend = &comparison->history->trends[figure - comparison->figures.items];
    return trend->valued ? trend : NULL;
}

enum direction step_direction(const struct step *step, const struct compared_figure *figure)
{
    return direction_of_move(figure->row->traits.better, step->after > step->before);
}
