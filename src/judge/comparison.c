#include "judge/comparison.h"

#include <math.h>
#include <string.h>
#include <sys/param.h>

#include "base/text.h"
#include "judge/comparable.h"

// Half an interval's width, in percent, at which more runs are not worth their time.
static const double tight_without_limits = 1, tight_with_limits = 0.05;

// Logarithms leave this much of a rounding error in a change.
static const double rounding = 1e-9;

static bool is_complete(const struct row *row)
{
    const double_vec samples = row_samples(row);
    vec_each (sample, &samples)
        if (isnan(*sample))
            return false;
    return status_has_value(row->status);
}

// An event's name tells its context, so there a different context is the same figure, which then cannot be
// compared.
static const char *key_of(struct arena *arena, const struct row *row, size_t occurrence)
{
    return arena_printf(arena, "%zu %d %s %s %s %s", occurrence, row->kind, row->scope,
                        row->kind == ROW_METRIC ? row->context : "", row->cgroup ? row->cgroup : "",
                        row->name);
}

static void line_up(struct arena *arena, struct comparison *comparison)
{
    struct map figures = {0};
    for (size_t side = 0; side < comparison->sides.count; side++) {
        struct map keys = {0};
        index_vec occurrences = {0};
        vec_each (row, &comparison->sides.items[side].result->rows) {
            const size_t key = map_intern_string(arena, &keys, key_of(arena, row, 0), occurrences.count);
            if (key >= occurrences.count)
                vec_push(arena, &occurrences, 0);
            const size_t index = map_intern_string(
                arena, &figures, key_of(arena, row, occurrences.items[key]++), comparison->figures.count);
            if (index == comparison->figures.count)
                vec_push(arena, &comparison->figures,
                         {row, row_label(arena, row),
                          arena_array(arena, struct measure, comparison->sides.count), false});
            struct measure *measure = &comparison->figures.items[index].sides[side];
            *measure = (struct measure){.row = row, .has_value = is_complete(row)};
            const double_vec samples = row_samples(row);
            if (measure->has_value)
                measure->summary = statistics_summary(&samples);
        }
    }
}

static enum direction direction_of(const struct row *row, struct interval change)
{
    if (change.low <= rounding && change.high >= -rounding)
        return change.high - change.low < rounding ? DIRECTION_SAME : DIRECTION_UNCLEAR;
    const bool rose = change.low > 0;
    switch (comparable_preference(row)) {
    case PREFER_LOWER:
        return rose ? DIRECTION_WORSE : DIRECTION_BETTER;
    case PREFER_HIGHER:
        return rose ? DIRECTION_BETTER : DIRECTION_WORSE;
    default:
        return rose ? DIRECTION_HIGHER : DIRECTION_LOWER;
    }
}

static const char *missing(struct arena *arena, const struct side *side, const struct measure *measure)
{
    if (measure->has_value)
        return NULL;
    if (!measure->row)
        return arena_printf(arena, "%s does not have it", side->name);
    return arena_printf(arena, "it is %s in %s",
                        status_has_value(measure->row->status) ? "missing from a run"
                                                               : status_name(measure->row->status),
                        side->name);
}

static void compare_figure(struct arena *arena, const struct comparison *comparison,
                           struct compared_figure *figure, double alpha)
{
    const struct side *sides = comparison->sides.items;
    const struct measure *base = figure->sides;
    for (size_t side = 1; side < comparison->sides.count; side++) {
        struct measure *other = &figure->sides[side];
        const char *obstacle = comparable_sides(arena, sides[0].result, sides[side].result);
        obstacle = obstacle ? obstacle : missing(arena, &sides[0], base);
        obstacle = obstacle ? obstacle : missing(arena, &sides[side], other);
        other->obstacle =
            obstacle ? obstacle
                     : comparable_rows(arena, sides[0].result, base->row, sides[side].result, other->row);
        if (other->obstacle)
            continue;
        const double_vec before = row_samples(base->row), after = row_samples(other->row);
        other->change = statistics_change(&before, &after, comparison->paired, alpha);
        other->direction = direction_of(other->row, other->change);
    }
}

static enum verdict verdict_of(const struct limit *limit, struct interval interval)
{
    const double slack = limit->is_relative ? rounding : 0;
    const bool above = interval.low > limit->bound + slack, not_above = interval.high <= limit->bound + slack;
    const bool below = interval.high < limit->bound - slack, not_below = interval.low >= limit->bound - slack;
    if (limit->is_max ? above : below)
        return VERDICT_BROKEN;
    return (limit->is_max ? not_above : not_below) ? VERDICT_PASS : VERDICT_INCONCLUSIVE;
}

static void add_finding(struct arena *arena, struct comparison *comparison, struct finding finding)
{
    finding.verdict = finding.obstacle ? VERDICT_CANNOT_JUDGE : verdict_of(finding.limit, finding.interval);
    comparison->verdict = MAX(comparison->verdict, finding.verdict);
    vec_push(arena, &comparison->findings, finding);
}

// Trimming suits times, whose outliers are the machine's. A count's may be the program's own, so a limit on
// one passes only if the plain mean is within it too.
static void heed_rare_runs(struct finding *finding)
{
    const struct row *base = finding->figure->sides[0].row, *row = finding->figure->sides[finding->side].row;
    if (finding->obstacle || row->kind != ROW_EVENT || text_equal(row->unit, "ns") ||
        text_equal(row->unit, "msec") || verdict_of(finding->limit, finding->interval) != VERDICT_PASS)
        return;
    const double mean = !finding->limit->is_relative ? row->value
                        : row->value == base->value  ? 0
                                                     : 100 * (row->value / base->value - 1);
    finding->interval.low = MIN(finding->interval.low, mean);
    finding->interval.high = MAX(finding->interval.high, mean);
}

static void judge_figure(struct arena *arena, struct comparison *comparison, const struct limit *limit,
                         const struct compared_figure *figure, double alpha)
{
    for (size_t side = comparison->sides.count > 1; side < comparison->sides.count; side++) {
        const struct measure *measure = &figure->sides[side];
        struct finding finding = {limit, figure, side, VERDICT_PASS, measure->change, measure->obstacle};
        if (!limit->is_relative &&
            !(finding.obstacle = missing(arena, &comparison->sides.items[side], measure))) {
            const double_vec samples = row_samples(measure->row);
            finding.interval = statistics_level(&samples, alpha);
        }
        heed_rare_runs(&finding);
        add_finding(arena, comparison, finding);
    }
}

// A core type's share moves with the scheduler, so a limit holds the total.
static bool is_held_by(const struct compared_figure *figure, const struct limit *limit,
                       const struct map *totals)
{
    return limit_covers(limit, figure->row) &&
           (text_equal(figure->row->scope, "all") || map_find_string(totals, figure->row->name) == NO_INDEX);
}

static const char *unknown_figure(struct arena *arena, const struct comparison *comparison,
                                  const struct limit *limit)
{
    struct nearest nearest = {.typed = limit->name};
    vec_each (figure, &comparison->figures)
        nearest_offer(&nearest, figure->label);
    return nearest.best ? arena_printf(arena, "no figure has that name; did you mean '%s'?", nearest.best)
                        : "no figure of that name was measured; add it with -e or -M";
}

void comparison_judge(struct arena *arena, struct comparison *comparison)
{
    line_up(arena, comparison);
    struct map totals = {0};
    vec_each (figure, &comparison->figures)
        if (text_equal(figure->row->scope, "all"))
            map_intern_string(arena, &totals, figure->row->name, 0);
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
            judge_figure(arena, comparison, limit, &comparison->figures.items[*index], limit_alpha);
        if (!held[k].count)
            add_finding(
                arena, comparison,
                (struct finding){.limit = limit, .obstacle = unknown_figure(arena, comparison, limit)});
    }
}

static bool is_tight(struct interval interval, bool is_percent, double wanted)
{
    return (interval.high - interval.low) / 2 <= (is_percent ? wanted : wanted / 100 * fabs(interval.centre));
}

// Wall time, and each event that was named.
static bool is_main_figure(const struct compared_figure *figure)
{
    return figure->row->kind == ROW_EVENT &&
           (figure->row->origin == ORIGIN_TYPED || text_equal(figure->row->name, "duration_time") ||
            figure->row->status == STATUS_SIMULATED);
}

bool comparison_is_hopeless(const struct comparison *comparison)
{
    size_t unjudged = 0;
    vec_each (finding, &comparison->findings)
        unjudged += finding->verdict == VERDICT_CANNOT_JUDGE;
    return unjudged && unjudged == comparison->findings.count;
}

bool comparison_is_settled(const struct comparison *comparison)
{
    vec_each (finding, &comparison->findings)
        if (finding->verdict == VERDICT_INCONCLUSIVE &&
            !is_tight(finding->interval, finding->limit->is_relative, tight_with_limits))
            return false;
    vec_each (figure, &comparison->figures) {
        if (comparison->findings.count || !is_main_figure(figure) || !figure->sides[0].has_value)
            continue;
        const double_vec samples = row_samples(figure->row);
        if (comparison->sides.count == 1 &&
            !is_tight(statistics_level(&samples, comparison->alpha), false, tight_without_limits / 2))
            return false;
        for (size_t side = 1; side < comparison->sides.count; side++) {
            // A large change need not be known to a point.
            const struct interval change = figure->sides[side].change;
            if (!figure->sides[side].obstacle &&
                !is_tight(change, true, MAX(tight_without_limits, fabs(change.centre) / 20)))
                return false;
        }
    }
    return true;
}

const char *verdict_name(enum verdict verdict)
{
    static const char *const names[] = {"pass", "inconclusive", "cannot-judge", "broken"};
    return names[verdict];
}

int verdict_exit_status(enum verdict verdict)
{
    static const int statuses[] = {0, EXIT_INCONCLUSIVE, EXIT_CANNOT_JUDGE, EXIT_LIMIT_BROKEN};
    return statuses[verdict];
}

const char *direction_name(enum direction direction)
{
    static const char *const names[] = {
        "no clear difference", "the same", "better", "worse", "higher", "lower"};
    return names[direction];
}
