#include "report/history.h"

#include <string.h>

#include "base/text.h"
#include "report/findings.h"
#include "report/readable.h"

enum { MAIN_STEPS = 4, NAMES_IN_A_NOTE = 4, GAP_NOTES = 8 };

const char *history_result_name(struct arena *arena, const struct history *history, size_t result)
{
    const struct side *side = &history->sides.items[result];
    const char *labels = side->result ? result_label_text(arena, side->result) : NULL;
    return labels ? arena_printf(arena, "%s (%s)", side->name, labels) : side->name;
}

const char *history_phrase(struct arena *arena, const struct history *history)
{
    return arena_printf(arena, "%zu results, from %s to %s", history->sides.count, history->sides.items->name,
                        vec_last(&history->sides)->name);
}

double_vec trend_values(struct arena *arena, const struct history *history, const struct trend *trend)
{
    double_vec values = {0};
    for (size_t i = 0; i < history->sides.count; i++)
        vec_push(arena, &values, trend->points[i].row ? trend->points[i].summary.centre : NAN);
    return values;
}

static const char *spark_of(struct span part, struct span whole, bool unicode)
{
    static const char blocks[][4] = {"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    static const char marks[][4] = {"_", ".", ",", "-", "=", "+", "*", "#"};
    if (!part.count)
        return unicode ? "·" : "?";
    const size_t heights = LENGTH(blocks);
    const size_t height = (size_t)(span_position(whole, part.mean) * (double)heights);
    return (unicode ? blocks : marks)[MIN(height, heights - 1)];
}

const char *trend_sparkline(struct arena *arena, const struct comparison *comparison,
                            const struct compared_figure *figure, size_t width, bool unicode)
{
    const struct trend *trend = history_trend(comparison, figure);
    if (!trend)
        return "";
    const double_vec values = trend_values(arena, comparison->history, trend);
    const struct span whole = span_of(&values, 0, values.count);
    width = MIN(width, values.count);
    char *line = arena_alloc(arena, width + 1, sizeof "█"), *end = line;
    for (size_t i = 0; i < width; i++) {
        const struct span part = span_of(&values, i * values.count / width, (i + 1) * values.count / width);
        end = stpcpy(end, spark_of(part, whole, unicode));
    }
    return line;
}

struct number range_end(struct span range, double end, enum dimension dimension)
{
    const bool look_alike =
        text_equal(readable_value(range.low, dimension).text, readable_value(range.high, dimension).text);
    if (look_alike && range.low != range.high && dimension == DIMENSION_NUMBER)
        return number_exact(end);
    return readable_value(end, dimension);
}

const char *trend_range(struct arena *arena, const struct comparison *comparison,
                        const struct compared_figure *figure)
{
    const double_vec values = trend_values(arena, comparison->history, history_trend(comparison, figure));
    const struct span range = span_of(&values, 0, values.count);
    const enum dimension dimension = figure->row->traits.dimension;
    if (range.low == range.high)
        return arena_printf(arena, "always %s", readable_value(range.low, dimension).text);
    return arena_printf(arena, "%s to %s", range_end(range, range.low, dimension).text,
                        range_end(range, range.high, dimension).text);
}

static int by_result(const void *a, const void *b)
{
    return ORDER(((const struct step *)a)->result, ((const struct step *)b)->result);
}

step_vec trend_main_steps(struct arena *arena, const struct trend *trend)
{
    step_vec steps = {0};
    for (size_t i = 0; i < MIN(trend->steps.count, MAIN_STEPS); i++)
        vec_push(arena, &steps, trend->steps.items[i]);
    vec_sort(&steps, by_result);
    return steps;
}

static const char *smaller_steps(struct arena *arena, size_t count)
{
    return arena_printf(arena, "and %zu smaller step%s", count, count == 1 ? "" : "s");
}

const char *trend_other_steps(struct arena *arena, const struct trend *trend)
{
    if (!trend->steps.count)
        return trend->valued < HISTORY_FEWEST ? "too few points to find a step" : "no clear step";
    return trend->steps.count > MAIN_STEPS ? smaller_steps(arena, trend->steps.count - MAIN_STEPS) : NULL;
}

// A few in a billion would read as 0%.
static const char *size_phrase(struct arena *arena, const struct step *step)
{
    const double percent = step_change(step), least_shown = 1e-4;
    if (fabs(percent) < least_shown)
        return arena_printf(arena, "%+.12g", step->after - step->before);
    return change_phrase(arena, (struct interval){percent, percent, percent});
}

const char *step_phrase(struct arena *arena, const struct history *history, const struct step *step)
{
    const char *change = size_phrase(arena, step);
    const char *name = history_result_name(arena, history, step->result);
    if (step->is_near)
        return arena_printf(arena, "%s at or near %s", change, name);
    if (step->previous + 1 == step->result)
        return arena_printf(arena, "%s at %s", change, name);
    return arena_printf(arena, "%s between %s and %s", change,
                        history_result_name(arena, history, step->previous), name);
}

const char *trend_phrase(struct arena *arena, const struct comparison *comparison,
                         const struct compared_figure *figure)
{
    const struct trend *trend = history_trend(comparison, figure);
    if (!trend)
        return "";
    if (!trend->steps.count)
        return trend_other_steps(arena, trend);
    const char *largest = step_phrase(arena, comparison->history, trend->steps.items);
    if (trend->steps.count == 1)
        return largest;
    return arena_printf(arena, "%s, %s", largest, smaller_steps(arena, trend->steps.count - 1));
}

// Names, gathered under the texts that they share.
struct groups {
    struct map by_text;
    string_vec texts;
    VEC(string_vec) names;
};

static void group_add(struct arena *arena, struct groups *groups, const char *text, const char *name)
{
    const size_t index = map_intern_string(arena, &groups->by_text, text, groups->texts.count);
    if (index == groups->texts.count) {
        vec_push(arena, &groups->texts, text);
        vec_push(arena, &groups->names, {0});
    }
    vec_push(arena, &groups->names.items[index], name);
}

static const char *group_names(struct arena *arena, const struct groups *groups, size_t index)
{
    return text_join(arena, &groups->names.items[index], ", ", NAMES_IN_A_NOTE);
}

// Adds the figure under "RESULTS: REASON" for each of its reasons.
static void group_gaps(struct arena *arena, struct groups *figures, const struct history *history,
                       const struct trend *trend, const char *label)
{
    struct groups results = {0};
    for (size_t i = 0; i < history->sides.count; i++)
        if (trend->points[i].gap)
            group_add(arena, &results, trend->points[i].gap, history->sides.items[i].name);
    for (size_t i = 0; i < results.texts.count; i++)
        group_add(arena, figures,
                  arena_printf(arena, "%s: %s", group_names(arena, &results, i), results.texts.items[i]),
                  label);
}

void history_note_gaps(struct notes *notes, const struct comparison *comparison)
{
    struct arena scratch = {0};
    struct groups figures = {0};
    vec_each (figure, &comparison->figures)
        if (trend_is_worth_showing(comparison, figure))
            group_gaps(&scratch, &figures, comparison->history, history_trend(comparison, figure),
                       figure->label);
    for (size_t i = 0; i < MIN(figures.texts.count, GAP_NOTES); i++)
        notes_add(notes, "The history of %s has a gap at %s.", group_names(&scratch, &figures, i),
                  figures.texts.items[i]);
    if (figures.texts.count > GAP_NOTES)
        notes_add(notes, "There are more gaps; --format=json gives the reason for each.");
    arena_free(&scratch);
}

bool trend_is_worth_showing(const struct comparison *comparison, const struct compared_figure *figure)
{
    return history_trend(comparison, figure) && figure_is_worth_showing(comparison, figure);
}
