#include "judge/suite.h"

#include <math.h>
#include <sys/param.h>

#include "judge/history.h"

// A change in percent that is too small to be worth a row, however certain it is.
static const double negligible = 0.05;

static const struct measure *newest(const struct suite_entry *entry, const struct compared_figure *figure)
{
    return &figure->sides[entry->comparison.sides.count - 1];
}

// In percent; 0 if there is none to speak of.
static double change_of(const struct suite_entry *entry, const struct compared_figure *figure)
{
    if (!figure || entry->comparison.sides.count < 2)
        return 0;
    const struct measure *measure = newest(entry, figure);
    if (measure->obstacle || !direction_is_change(measure->direction) ||
        fabs(measure->change.centre) < negligible)
        return 0;
    return measure->direction == DIRECTION_BETTER ? -fabs(measure->change.centre)
                                                  : fabs(measure->change.centre);
}

// Any rise comes before any fall, and no change last.
static int order_of_changes(double a, double b)
{
    if ((a > 0) != (b > 0))
        return a > 0 ? -1 : 1;
    return ORDER(fabs(b), fabs(a));
}

static bool says_more(const struct suite_entry *entry, const struct finding *a, const struct finding *b)
{
    if (a->verdict != b->verdict)
        return a->verdict > b->verdict;
    if (a->is_suspect != b->is_suspect)
        return a->is_suspect;
    return order_of_changes(change_of(entry, a->figure), change_of(entry, b->figure)) < 0;
}

// What -e named, else what was simulated, else the wall time.
static unsigned prominence(const struct row *row)
{
    if (row->origin == ROW_REQUESTED)
        return 3;
    return row->status == STATUS_SIMULATED ? 2 : row->traits.identity == IDENTITY_WALL_TIME;
}

static const struct compared_figure *main_figure(const struct suite_entry *entry)
{
    const struct compared_figure *best = NULL;
    vec_each (figure, &entry->comparison.figures)
        if (newest(entry, figure)->has_value && (!best || prominence(figure->row) > prominence(best->row)))
            best = figure;
    return best;
}

// It may have come back to where it began.
static bool has_stepped(const struct suite_entry *entry)
{
    const struct trend *trend = entry->figure ? history_trend(&entry->comparison, entry->figure) : NULL;
    return trend && trend->steps.count && fabs(step_change(trend->steps.items)) >= negligible;
}

static void judge_entry(struct suite_entry *entry)
{
    entry->verdict = entry->standing == STANDING_FAILED ? VERDICT_CANNOT_JUDGE : entry->comparison.verdict;
    entry->finding = NULL;
    vec_each (finding, &entry->comparison.findings)
        if (!entry->finding || says_more(entry, finding, entry->finding))
            entry->finding = finding;
    entry->figure = entry->finding ? entry->finding->figure : main_figure(entry);
    entry->is_unchanged = entry->standing == STANDING_COMPARED && entry->verdict == VERDICT_PASS &&
                          change_of(entry, entry->figure) == 0 && !has_stepped(entry);
}

// Among those of one verdict.
static unsigned urgency(const struct suite_entry *entry)
{
    if (entry->finding && entry->finding->is_suspect)
        return 3;
    if (entry->standing == STANDING_NEW || entry->standing == STANDING_GONE)
        return 1;
    return entry->is_unchanged ? 0 : 2;
}

static int worst_first(const void *left, const void *right)
{
    const struct suite_entry *a = *(const struct suite_entry *const *)left,
                             *b = *(const struct suite_entry *const *)right;
    if (a->verdict != b->verdict)
        return ORDER(b->verdict, a->verdict);
    if (urgency(a) != urgency(b))
        return ORDER(urgency(b), urgency(a));
    const int by_change = order_of_changes(change_of(a, a->figure), change_of(b, b->figure));
    return by_change ? by_change : ORDER(a, b);
}

void suite_add_failures(struct arena *arena, struct suite_verdict *suite, const struct stored_suite *stored)
{
    vec_each (failure, &stored->failures)
        vec_push(arena, &suite->entries,
                 {.name = failure->name, .standing = STANDING_FAILED, .reason = failure->reason});
}

void suite_judge(struct arena *arena, struct suite_verdict *suite)
{
    bool was_any_tried = false;
    vec_each (entry, &suite->entries) {
        judge_entry(entry);
        vec_push(arena, &suite->ranking, entry);
        suite->verdict = MAX(suite->verdict, entry->verdict);
        suite->has_verdict |= entry->finding || entry->verdict != VERDICT_PASS;
        was_any_tried |= entry->standing == STANDING_COMPARED || entry->standing == STANDING_FAILED;
    }
    vec_sort(&suite->ranking, worst_first);
    // A pass must mean that something was compared.
    if (suite->baseline && !was_any_tried && !suite->failure)
        suite->failure = arena_printf(arena, "none of these benchmarks is in %s", suite->baseline);
    if (suite->failure) {
        suite->verdict = MAX(suite->verdict, VERDICT_CANNOT_JUDGE);
        suite->has_verdict = true;
    }
}

const char *standing_name(enum standing standing)
{
    static const enum_name names[] = {
        [STANDING_COMPARED] = "compared", [STANDING_MEASURED] = "measured", [STANDING_NEW] = "new",
        [STANDING_GONE] = "gone",         [STANDING_FAILED] = "failed",
    };
    return names[standing];
}
