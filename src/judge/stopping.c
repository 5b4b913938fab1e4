#include "judge/stopping.h"

#include <math.h>
#include <sys/param.h>

// A program that is seeded from the clock may take either of two courses. Two series of five seconds show
// only one each, and opposite ones, once in a thousand times.
enum { SEEDS = 5 };

enum { FIRST_LOOK = 10, FIRST_LOOK_IF_REPEATABLE = 3, FEWEST_ROUNDS = 2, ROUNDS_MAX = 100000 };

static const double usual_budget_seconds = 10, extended_budget_seconds = 30;

// Half an interval's width, in percent, at which more runs are not worth their time.
static const double narrow_without_limits = 1, narrow_with_limits = 0.05;

struct stopping stopping_new(size_t fixed_rounds, double budget_seconds, enum scatter scatter)
{
    static const size_t first_looks[] = {[SCATTER_OF_MACHINE] = FIRST_LOOK,
                                         [SCATTER_OF_PROGRAM] = SEEDS,
                                         [SCATTER_NONE] = FIRST_LOOK_IF_REPEATABLE};
    const size_t first_look = first_looks[scatter];
    return (struct stopping){
        .scatter = scatter,
        .fixed_rounds = fixed_rounds,
        .budget_seconds = budget_seconds > 0 ? budget_seconds : usual_budget_seconds,
        .may_extend = !fixed_rounds && budget_seconds <= 0 && scatter == SCATTER_OF_MACHINE,
        // A slow command still gets enough runs for a verdict, unless the budget was given.
        .fewest_rounds = budget_seconds > 0 ? FEWEST_ROUNDS : first_look,
        .next_look = first_look,
        .alpha = fixed_rounds ? STATISTICS_ALPHA : statistics_look_alpha(STATISTICS_ALPHA, 0, true),
    };
}

static bool has_run_its_course(const struct stopping *stopping, struct progress progress)
{
    if (stopping->fixed_rounds)
        return progress.rounds == stopping->fixed_rounds;
    if (progress.rounds >= ROUNDS_MAX)
        return true;
    return progress.rounds >= stopping->fewest_rounds &&
           progress.seconds + stopping->slowest_round_seconds > stopping->budget_seconds;
}

static bool is_narrow(struct interval interval, bool is_percent, double wanted)
{
    return (interval.high - interval.low) / 2 <= (is_percent ? wanted : wanted / 100 * fabs(interval.centre));
}

// Wall time, and each event that was named.
static bool is_main_figure(const struct compared_figure *figure)
{
    return figure->row->key.kind == ROW_EVENT &&
           (figure->row->origin == ROW_REQUESTED || figure->row->traits.identity == IDENTITY_WALL_TIME ||
            figure->row->status == STATUS_SIMULATED);
}

// Whether there are limits and none can be judged.
static bool has_no_limit_to_judge(const struct comparison *comparison)
{
    size_t unjudged = 0;
    vec_each (finding, &comparison->findings)
        unjudged += finding->verdict == VERDICT_CANNOT_JUDGE;
    return unjudged && unjudged == comparison->findings.count;
}

// False while more runs could still change the verdict or sharpen the main figure.
static bool is_settled(const struct comparison *comparison)
{
    vec_each (finding, &comparison->findings)
        if (finding->verdict == VERDICT_INCONCLUSIVE &&
            !is_narrow(finding->interval, finding->limit->is_relative, narrow_with_limits))
            return false;
    vec_each (figure, &comparison->figures) {
        if (comparison->findings.count || !is_main_figure(figure) || !figure->sides[0].has_value)
            continue;
        const double_vec samples = row_samples(figure->row);
        if (comparison->sides.count == 1 &&
            !is_narrow(statistics_level(&samples, comparison_centre(figure->row), comparison->alpha), false,
                       narrow_without_limits / 2))
            return false;
        for (size_t side = 1; side < comparison->sides.count; side++) {
            // A large change need not be known to a point.
            const struct interval change = figure->sides[side].change;
            if (!figure->sides[side].obstacle &&
                !is_narrow(change, true, MAX(narrow_without_limits, fabs(change.centre) / 20)))
                return false;
        }
    }
    return true;
}

// One stored run has no spread, so no change from it has an interval.
static bool rests_on_one_run(const struct comparison *comparison)
{
    const struct result *base = comparison->sides.items[0].result;
    vec_each (finding, &comparison->findings)
        if (!finding->limit->is_relative)
            return false;
    return base->is_stored && base->runs < 2;
}

// Whether no number of rounds could give an answer.
static bool is_hopeless(const struct comparison *comparison)
{
    return has_no_limit_to_judge(comparison) ||
           (comparison->findings.count && rests_on_one_run(comparison)) ||
           !result_counted_anything(vec_last(&comparison->sides)->result);
}

static bool is_constant(const struct measure *measure)
{
    return measure->has_value && measure->summary.min == measure->summary.max;
}

static bool are_limited_figures_constant(const struct comparison *comparison, size_t side)
{
    vec_each (finding, &comparison->findings)
        if (!finding->figure || !is_constant(&finding->figure->sides[side]))
            return false;
    return true;
}

// Such a baseline has shown that the clock does not matter, so a pass need not wait for it.
static bool has_constant_baseline(const struct comparison *comparison)
{
    const struct result *base = comparison->sides.items[0].result;
    return base->is_stored && base->runs >= SEEDS && are_limited_figures_constant(comparison, 0);
}

static bool passes_with_constant_runs(const struct comparison *comparison)
{
    return comparison->verdict == VERDICT_PASS && are_limited_figures_constant(comparison, 1);
}

// The runs of one moment do not make a baseline, nor break one: the clock may have seeded them all alike.
static bool is_settled_in_a_moment(const struct comparison *comparison)
{
    if (comparison->paired)
        return is_settled(comparison);
    if (comparison->sides.count == 1)
        return comparison->findings.count && is_settled(comparison);
    return comparison->verdict != VERDICT_BROKEN && is_settled(comparison);
}

static bool look(judge_function *judge, void *context, double alpha, bool (*test)(const struct comparison *))
{
    struct arena scratch = {0};
    const struct comparison comparison = judge(context, &scratch, alpha);
    const bool holds = test(&comparison);
    arena_free(&scratch);
    return holds;
}

static bool has_undecided_limit(const struct comparison *comparison)
{
    return comparison->verdict == VERDICT_INCONCLUSIVE && !is_settled(comparison);
}

// The looks at the end of the two budgets share the last look's alpha.
static bool extend_budget(struct stopping *stopping, struct progress progress, judge_function *judge,
                          void *context)
{
    if (!stopping->may_extend || progress.seconds + stopping->slowest_round_seconds > extended_budget_seconds)
        return false;
    if (!look(judge, context, stopping->alpha / 5, has_undecided_limit))
        return false;
    stopping->may_extend = false;
    stopping->alpha -= stopping->alpha / 5;
    stopping->budget_seconds = extended_budget_seconds;
    return true;
}

static bool passes(const struct comparison *comparison)
{
    return comparison->verdict == VERDICT_PASS && comparison->findings.count;
}

// Seeds can hide a change only by matching its size, which so narrow an interval rules out.
static bool passes_unchanged(const struct comparison *comparison)
{
    vec_each (finding, &comparison->findings)
        if (!finding->limit->is_relative || fabs(finding->interval.centre) > narrow_with_limits)
            return false;
    return passes(comparison);
}

// A simulator's runs in turns cost much and agree well, so they may pass sooner than they could fail.
static bool passes_early(struct stopping *stopping, size_t rounds, judge_function *judge, void *context)
{
    if (!stopping->is_paired || stopping->scatter == SCATTER_OF_MACHINE || rounds < FEWEST_ROUNDS ||
        rounds > FIRST_LOOK_IF_REPEATABLE || rounds >= stopping->next_look)
        return false;
    const double alpha = statistics_look_alpha(STATISTICS_ALPHA, ++stopping->looks, false);
    if (!look(judge, context, alpha, rounds == FEWEST_ROUNDS ? passes_unchanged : passes))
        return false;
    stopping->alpha = alpha;
    return true;
}

bool stopping_is_due(struct stopping *stopping, struct progress progress, judge_function *judge,
                     void *context)
{
    stopping->slowest_round_seconds = MAX(stopping->slowest_round_seconds, progress.last_round_seconds);
    if (has_run_its_course(stopping, progress) && !extend_budget(stopping, progress, judge, context))
        return true;
    if (progress.rounds == 1 && look(judge, context, stopping->alpha, is_hopeless))
        return true;
    if (stopping->fixed_rounds)
        return false;
    if (stopping->scatter == SCATTER_OF_PROGRAM && progress.rounds == 1)
        stopping->may_end_at_once = look(judge, context, stopping->alpha, has_constant_baseline);
    if (stopping->may_end_at_once && progress.rounds == FEWEST_ROUNDS) {
        stopping->may_end_at_once = false;
        return look(judge, context, stopping->alpha, passes_with_constant_runs);
    }
    if (passes_early(stopping, progress.rounds, judge, context))
        return true;
    if (progress.rounds != stopping->next_look)
        return false;
    const bool is_a_moment = stopping->scatter == SCATTER_OF_MACHINE && progress.seconds < SEEDS - 1;
    const double alpha = statistics_look_alpha(STATISTICS_ALPHA, ++stopping->looks, false);
    stopping->next_look = statistics_next_look(stopping->next_look);
    if (!look(judge, context, alpha, is_a_moment ? is_settled_in_a_moment : is_settled))
        return false;
    stopping->alpha = alpha;
    return true;
}

bool stopping_needs_new_second(const struct stopping *stopping)
{
    return stopping->scatter == SCATTER_OF_PROGRAM && !stopping->may_end_at_once;
}

double stopping_expected_seconds(const struct stopping *stopping, struct progress progress)
{
    const double pace = progress.seconds / (double)MAX(progress.rounds, 1);
    if (stopping->fixed_rounds)
        return pace * (double)stopping->fixed_rounds;
    return MAX(stopping->budget_seconds, pace * (double)stopping->fewest_rounds);
}
