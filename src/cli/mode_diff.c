// --diff: the last of some stored results against the first, and with three or more, their history.
#include "cli/limit_names.h"
#include "cli/verdicts.h"
#include "judge/history.h"
#include "result/stored.h"

static bool load_sides(const struct options *options, struct side *sides, struct error *error)
{
    for (size_t i = 0; i < options->word_count; i++) {
        struct result *result = arena_new(options->arena, struct result);
        sides[i] = (struct side){result, options->words[i]};
        if (!stored_load(options->arena, options->words[i], result, error))
            return false;
    }
    return true;
}

static bool judge_sides(const struct options *options, const struct side *sides,
                        struct comparison *comparison, struct error *error)
{
    struct arena *arena = options->arena;
    *comparison = (struct comparison){.limits = options->limits, .alpha = STATISTICS_ALPHA};
    vec_push(arena, &comparison->sides, sides[0]);
    vec_push(arena, &comparison->sides, sides[options->word_count - 1]);
    vec_each (side, &comparison->sides)
        if (!limit_names_check_side(arena, &options->limits, side, error))
            return false;
    if (!comparison->limits.count)
        comparison->limits = limit_defaults(arena, sides[0].result);
    comparison_judge(arena, comparison);
    comparison->history = history_make(arena, comparison, sides, options->word_count);
    return true;
}

bool mode_diff(struct invocation *invocation)
{
    const struct options *options = invocation->options;
    struct side *sides = arena_array(options->arena, struct side, options->word_count);
    struct comparison comparison;
    if (!load_sides(options, sides, &invocation->error))
        return false;
    if (!judge_sides(options, sides, &comparison, &invocation->error))
        return false;
    return verdicts_report(invocation, &comparison);
}
