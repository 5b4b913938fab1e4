#include "judge/comparison.h"

#include <math.h>
#include <sys/param.h>

#include "base/map.h"
#include "base/text.h"
#include "judge/comparable.h"
#include "judge/older_memory.h"

// The most, in percent, that a plain mean may be beyond a limit and be put down to the machine's outliers.
static const double machine_outliers_max = 5;

// A change in percent below which the sides may not have done the same job.
static const double suspect_fall = -50;

// Logarithms leave this much of a rounding error in a change.
static const double rounding = 1e-9;

bool comparison_row_is_complete(const struct row *row)
{
    const double_vec samples = row_samples(row);
    vec_each (sample, &samples)
        if (isnan(*sample))
            return false;
    return status_has_value(row->status);
}

enum centre comparison_centre(const struct row *row)
{
    return row->status == STATUS_SIMULATED ? CENTRE_PLAIN : CENTRE_TRIMMED;
}

static struct measure measure_of(const struct row *row)
{
    struct measure measure = {.row = row, .has_value = comparison_row_is_complete(row)};
    const double_vec samples = row_samples(row);
    if (measure.has_value)
        measure.summary = statistics_summary(&samples, comparison_centre(row));
    return measure;
}

static void match_rows(struct arena *arena, struct comparison *comparison)
{
    struct map figures = {0};
    for (size_t side = 0; side < comparison->sides.count; side++) {
        const row_vec *rows = &comparison->sides.items[side].result->rows;
        const struct row_id *ids = row_ids(arena, rows);
        for (size_t i = 0; i < rows->count; i++) {
            const struct row *row = &rows->items[i];
            if (row->key.kind == ROW_FUNCTION)
                continue;
            const size_t index =
                map_intern(arena, &figures, ids[i].bytes, ids[i].size, comparison->figures.count);
            if (index == comparison->figures.count)
                vec_push(arena, &comparison->figures,
                         {row, row_label(arena, &row->key),
                          arena_array(arena, struct measure, comparison->sides.count), false});
            comparison->figures.items[index].sides[side] = measure_of(row);
        }
    }
}

enum direction direction_of_move(enum preference better, bool rose)
{
    switch (better) {
    case PREFER_LOWER:
        return rose ? DIRECTION_WORSE : DIRECTION_BETTER;
    case PREFER_HIGHER:
        return rose ? DIRECTION_BETTER : DIRECTION_WORSE;
    default:
        return rose ? DIRECTION_HIGHER : DIRECTION_LOWER;
    }
}

static enum direction direction_of(enum preference better, struct interval change)
{
    if (change.low <= rounding && change.high >= -rounding)
        return change.high - change.low < rounding ? DIRECTION_SAME : DIRECTION_UNCLEAR;
    return direction_of_move(better, change.low > 0);
}

static const char *missing(struct arena *arena, const struct side *side, const struct measure *measure)
{
    if (measure->has_value)
        return NULL;
    if (!measure->row)
        return arena_printf(arena, "%s does not have it", side->name);
    return arena_printf(arena, "it is %s in %s",
                        status_has_value(measure->row->status) ? "missing from a run"
                                                               : status_names[measure->row->status],
                        side->name);
}

static const char *obstacle_of(struct arena *arena, const struct comparison *comparison,
                               const struct compared_figure *figure, size_t side)
{
    const struct side *sides = comparison->sides.items;
    const struct measure *base = &figure->sides[0], *other = &figure->sides[side];
    const char *obstacle = comparable_sides(arena, sides[0].result, sides[side].result);
    if (obstacle)
        return obstacle;
    if (!base->has_value)
        return missing(arena, &sides[0], base);
    if (!other->has_value)
        return missing(arena, &sides[side], other);
    return comparable_rows(arena, sides[0].result, base->row, sides[side].result, other->row);
}

static void compare_figure(struct arena *arena, const struct comparison *comparison,
                           struct compared_figure *figure, double alpha)
{
    const struct measure *base = figure->sides;
    for (size_t side = 1; side < comparison->sides.count; side++) {
        struct measure *other = &figure->sides[side];
        other->obstacle = obstacle_of(arena, comparison, figure, side);
        if (other->obstacle)
            continue;
        const double_vec before = row_samples(base->row), after = row_samples(other->row);
        other->change =
            statistics_change(&before, &after, comparison->paired, comparison_centre(other->row), alpha);
        other->direction = direction_of(comparable_traits(base->row, other->row).better, other->change);
        const bool is_apart =
            other->summary.min > base->summary.max || other->summary.max < base->summary.min;
        if (other->direction == DIRECTION_UNCLEAR && is_apart)
            other->direction = DIRECTION_TOO_FEW;
        // Only the runs that were kept are the same.
        if (other->direction == DIRECTION_SAME &&
            fabs(other->summary.mean - base->summary.mean) > fabs(base->summary.mean) / 100)
            other->direction = DIRECTION_UNCLEAR;
    }
}

static enum verdict verdict_of(const struct limit *limit, struct interval interval)
{
    const double slack = limit->is_relative ? rounding : 0;
    const bool above = interval.low > limit->bound + slack, not_above = interval.high <= limit->bound + slack;
    const bool below = interval.high < limit->bound - slack, not_below = interval.low >= limit->bound - slack;
    const bool is_beyond = limit->is_max ? above : below, is_within = limit->is_max ? not_above : not_below;
    if (is_beyond)
        return VERDICT_BROKEN;
    return is_within ? VERDICT_PASS : VERDICT_INCONCLUSIVE;
}

static enum verdict worse_verdict(enum verdict a, enum verdict b)
{
    static_assert(VERDICT_PASS < VERDICT_INCONCLUSIVE && VERDICT_INCONCLUSIVE < VERDICT_CANNOT_JUDGE &&
                      VERDICT_CANNOT_JUDGE < VERDICT_BROKEN,
                  "verdicts go from best to worst");
    return MAX(a, b);
}

static void add_finding(struct arena *arena, struct comparison *comparison, struct finding finding)
{
    finding.verdict = finding.obstacle ? VERDICT_CANNOT_JUDGE : verdict_of(finding.limit, finding.interval);
    comparison->verdict = worse_verdict(comparison->verdict, finding.verdict);
    vec_push(arena, &comparison->findings, finding);
}

static bool is_count(const struct row *row)
{
    const enum dimension dimension = row->traits.dimension;
    return row->key.kind == ROW_EVENT && dimension != DIMENSION_NANOSECONDS &&
           dimension != DIMENSION_MILLISECONDS;
}

// The change of the plain mean. For a time it is less what the baseline's own outliers show the machine can
// do.
static struct interval change_of_mean(const struct finding *finding)
{
    const struct measure *base = &finding->figure->sides[0], *other = &finding->figure->sides[finding->side];
    const double rise = other->summary.mean - base->summary.mean;
    const double change = rise == 0 ? 0 : 100 * rise / fabs(base->summary.mean);
    const double_vec before = row_samples(base->row);
    const double chance =
        is_count(other->row) ? 0 : statistics_chance_change(&before, row_samples(other->row).count);
    const double excuse = MIN(chance, machine_outliers_max);
    const double excused = finding->limit->is_max ? change - excuse : change + excuse;
    return (struct interval){change, excused, excused};
}

// The runs that were trimmed may be the program's own, so a limit passes only if the plain mean is within it
// too.
static void widen_to_plain_mean(struct finding *finding, double alpha)
{
    if (finding->obstacle || verdict_of(finding->limit, finding->interval) != VERDICT_PASS)
        return;
    const double_vec samples = row_samples(finding->figure->sides[finding->side].row);
    const struct interval plain = finding->limit->is_relative
                                      ? change_of_mean(finding)
                                      : statistics_level(&samples, CENTRE_PLAIN, alpha);
    if (verdict_of(finding->limit, plain) == VERDICT_PASS)
        return;
    finding->is_doubted_by_mean = true;
    if (finding->limit->is_max)
        finding->interval.high = MAX(plain.centre, plain.high);
    else
        finding->interval.low = MIN(plain.centre, plain.low);
}

// A level needs nothing of the baseline but that it is the same benchmark's.
static const char *obstacle_to_level(struct arena *arena, const struct comparison *comparison, size_t side,
                                     const struct measure *measure)
{
    const struct side *sides = comparison->sides.items;
    const char *obstacle = comparable_jobs(arena, sides[0].result, sides[side].result);
    return obstacle ? obstacle : missing(arena, &sides[side], measure);
}

static void judge_figure(struct arena *arena, struct comparison *comparison, const struct limit *limit,
                         const struct compared_figure *figure, double alpha)
{
    for (size_t side = comparison->sides.count > 1; side < comparison->sides.count; side++) {
        const struct measure *measure = &figure->sides[side];
        struct finding finding = {
            .limit = limit,
            .figure = figure,
            .side = side,
            .interval = measure->change,
            .obstacle = measure->obstacle,
            .is_suspect =
                !measure->obstacle && measure->change.centre < suspect_fall && measure->change.high < 0,
        };
        // A limit on NAME:u may have found the figure by the baseline's context, which is not this side's.
        const bool is_other_context =
            measure->obstacle && measure->has_value && !limit_covers(limit, measure->row);
        if (!limit->is_relative && !is_other_context)
            finding.obstacle = obstacle_to_level(arena, comparison, side, measure);
        if (!limit->is_relative && !finding.obstacle) {
            const double_vec samples = row_samples(measure->row);
            finding.interval = statistics_level(&samples, comparison_centre(measure->row), alpha);
        }
        if (!finding.obstacle)
            finding.obstacle = limit_asks_more(arena, limit, measure->row);
        widen_to_plain_mean(&finding, alpha);
        add_finding(arena, comparison, finding);
    }
}

static void judge_in_own_unit(struct arena *arena, struct comparison *comparison, const struct limit *limit,
                              const struct compared_figure *figure, double alpha)
{
    // A level holds the later sides, whose unit need not be the baseline's.
    const struct row *last = figure->sides[comparison->sides.count - 1].row;
    struct limit *converted = arena_new(arena, struct limit);
    struct error error;
    if (limit_in_unit(limit, (last ? last : figure->row)->unit, converted, &error))
        judge_figure(arena, comparison, converted, figure, alpha);
    else
        add_finding(arena, comparison,
                    (struct finding){.limit = limit, .obstacle = arena_strdup(arena, error.cause)});
}

// A core type's share moves with the scheduler, so a limit holds the total.
static bool is_held_by(const struct compared_figure *figure, const struct limit *limit,
                       const struct map *totals)
{
    return limit_covers(limit, figure->row) && (text_equal(figure->row->key.scope, ROW_ALL) ||
                                                map_find_string(totals, figure->row->key.name) == NO_INDEX);
}

static const char *unknown_figure(struct arena *arena, const struct comparison *comparison,
                                  const struct limit *limit)
{
    vec_each (side, &comparison->sides)
        if (side->result->failure)
            return side->result->failure;
    struct nearest nearest = {.typed = limit->name};
    vec_each (figure, &comparison->figures)
        nearest_offer(&nearest, figure->label);
    return nearest.best ? arena_printf(arena, "no figure has that name; did you mean '%s'?", nearest.best)
                        : "no figure of that name was measured; add it with -e or -M";
}

void comparison_judge(struct arena *arena, struct comparison *comparison)
{
    older_memory_align(arena, comparison);
    match_rows(arena, comparison);
    vec_each (side, &comparison->sides)
        if (side->result->failure)
            comparison->verdict = VERDICT_CANNOT_JUDGE;
    struct map totals = {0};
    vec_each (figure, &comparison->figures)
        if (text_equal(figure->row->key.scope, ROW_ALL))
            map_intern_string(arena, &totals, figure->row->key.name, 0);
    index_vec *held = arena_array(arena, index_vec, comparison->limits.count);
    size_t limited = 0, valued = 0;
    for (size_t i = 0; i < comparison->figures.count; i++) {
        struct compared_figure *figure = &comparison->figures.items[i];
        for (size_t k = 0; k < comparison->limits.count; k++) {
            if (is_held_by(figure, &comparison->limits.items[k], &totals)) {
                vec_push(arena, &held[k], i);
                figure->is_limited = true;
            }
        }
        limited += figure->is_limited;
        valued += figure->sides[0].has_value;
    }
    // Bonferroni: the chance of any false alarm is shared among the figures that could raise one.
    const double each_side = comparison->alpha / (double)MAX(comparison->sides.count - 1, 1);
    const double limit_alpha = each_side / (double)MAX(limited, 1),
                 figure_alpha = each_side / (double)MAX(valued, 1);
    vec_each (figure, &comparison->figures)
        compare_figure(arena, comparison, figure, figure->is_limited ? limit_alpha : figure_alpha);
    for (size_t k = 0; k < comparison->limits.count; k++) {
        const struct limit *limit = &comparison->limits.items[k];
        vec_each (index, &held[k])
            judge_in_own_unit(arena, comparison, limit, &comparison->figures.items[*index], limit_alpha);
        if (!held[k].count)
            add_finding(
                arena, comparison,
                (struct finding){.limit = limit, .obstacle = unknown_figure(arena, comparison, limit)});
    }
}

void comparison_find_functions(struct arena *arena, struct comparison *comparison)
{
    const struct side *sides = comparison->sides.items;
    struct function_changes *changes = arena_array(arena, struct function_changes, comparison->sides.count);
    for (size_t side = 1; side < comparison->sides.count; side++) {
        changes[side] =
            function_changes_between(arena, sides[0].result, sides[side].result, comparison->paired);
        if (changes[side].event)
            comparison->function_changes = changes;
    }
}

bool comparison_is_improvement(const struct comparison *comparison)
{
    bool has_gain = false;
    vec_each (finding, &comparison->findings) {
        if (finding->verdict != VERDICT_PASS || finding->figure->sides[finding->side].obstacle)
            return false;
        const struct interval change = finding->figure->sides[finding->side].change;
        const double towards_limit = finding->limit->is_max ? 1 : -1;
        if (towards_limit * change.centre > rounding)
            return false;
        has_gain |= MAX(towards_limit * change.low, towards_limit * change.high) < -rounding;
    }
    return has_gain;
}

const char *verdict_name(enum verdict verdict)
{
    static const enum_name names[] = {
        [VERDICT_PASS] = "pass",
        [VERDICT_INCONCLUSIVE] = "inconclusive",
        [VERDICT_CANNOT_JUDGE] = "cannot-judge",
        [VERDICT_BROKEN] = "broken",
    };
    return names[verdict];
}

int verdict_exit_status(enum verdict verdict)
{
    static const int statuses[] = {
        [VERDICT_PASS] = 0,
        [VERDICT_INCONCLUSIVE] = EXIT_INCONCLUSIVE,
        [VERDICT_CANNOT_JUDGE] = EXIT_CANNOT_JUDGE,
        [VERDICT_BROKEN] = EXIT_LIMIT_BROKEN,
    };
    return statuses[verdict];
}

const char *direction_name(enum direction direction)
{
    static const char names[][24] = {
        [DIRECTION_UNCLEAR] = "no clear difference",
        [DIRECTION_TOO_FEW] = "too few runs",
        [DIRECTION_SAME] = "the same",
        [DIRECTION_BETTER] = "better",
        [DIRECTION_WORSE] = "worse",
        [DIRECTION_HIGHER] = "higher",
        [DIRECTION_LOWER] = "lower",
    };
    return names[direction];
}

bool direction_is_change(enum direction direction)
{
    return direction != DIRECTION_UNCLEAR && direction != DIRECTION_TOO_FEW && direction != DIRECTION_SAME;
}
