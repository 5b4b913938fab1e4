#include "judge/stopping.h"

#include <sys/param.h>

enum { FIRST_LOOK = 10, FIRST_LOOK_IF_EXACT = 3, FEWEST_ROUNDS = 2, ROUNDS_MAX = 100000 };

static const double usual_budget_seconds = 10;

struct stopping stopping_new(size_t fixed_rounds, double budget_seconds, bool is_exact)
{
    const size_t first_look = is_exact ? FIRST_LOOK_IF_EXACT : FIRST_LOOK;
    return (struct stopping){
        .fixed_rounds = fixed_rounds,
        .budget_seconds = budget_seconds > 0 ? budget_seconds : usual_budget_seconds,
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
    if (progress.rounds == ROUNDS_MAX)
        return true;
    return progress.rounds >= stopping->fewest_rounds &&
           progress.seconds + stopping->slowest_round_seconds > stopping->budget_seconds;
}

// Whether no number of rounds could give an answer.
static bool is_hopeless(const struct comparison *comparison)
{
    return comparison_is_hopeless(comparison) ||
           !result_counted_anything(vec_last(&comparison->sides)->result);
}

static bool look(judge_function *judge, void *context, double alpha, bool (*test)(const struct comparison *))
{
    struct arena scratch = {0};
    const struct comparison comparison = judge(context, &scratch, alpha);
    const bool holds = test(&comparison);
    arena_free(&scratch);
    return holds;
}

bool stopping_is_due(struct stopping *stopping, struct progress progress, judge_function *judge,
                     void *context)
{
    stopping->slowest_round_seconds = MAX(stopping->slowest_round_seconds, progress.last_round_seconds);
    if (has_run_its_course(stopping, progress))
        return true;
    if (progress.rounds == 1 && look(judge, context, stopping->alpha, is_hopeless))
        return true;
    if (stopping->fixed_rounds || progress.rounds != stopping->next_look)
        return false;
    const double alpha = statistics_look_alpha(STATISTICS_ALPHA, ++stopping->looks, false);
    stopping->next_look = statistics_next_look(stopping->next_look);
    if (!look(judge, context, alpha, comparison_is_settled))
        return false;
    stopping->alpha = alpha;
    return true;
}

double stopping_expected_seconds(const struct stopping *stopping, struct progress progress)
{
    const double pace = progress.seconds / (double)MAX(progress.rounds, 1);
    if (stopping->fixed_rounds)
        return pace * (double)stopping->fixed_rounds;
    return MAX(stopping->budget_seconds, pace * (double)stopping->fewest_rounds);
}
