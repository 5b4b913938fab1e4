// --diff: the last of some stored results or suites against the first, and with three or more, their history.
#include "cli/limit_names.h"
#include "cli/verdicts.h"
#include "judge/history.h"

static bool load_files(const struct options *options, struct stored_suite *files, struct error *error)
{
    for (size_t i = 0; i < options->word_count; i++) {
        if (!stored_suite_load(options->arena, options->words[i], &files[i], error))
            return false;
        vec_each (result, &files[i].results)
            *result = result_total(options->arena, result);
        if (!files[i].name != !files[0].name)
            return fail(error, "%s holds a suite's results, and %s one result",
                        options->words[files[i].name ? i : 0], options->words[files[i].name ? 0 : i]);
    }
    return true;
}

// Of one benchmark, or with NULL of each file's only result.
static const struct side *sides_of(const struct options *options, const struct stored_suite *files,
                                   const char *name)
{
    struct side *sides = arena_array(options->arena, struct side, options->word_count);
    for (size_t i = 0; i < options->word_count; i++)
        sides[i] = (struct side){name ? stored_suite_find(&files[i], name) : files[i].results.items,
                                 options->words[i]};
    return sides;
}

// The last side must have a result. It is set against the first that has one.
static bool judge_sides(const struct options *options, const struct side *sides,
                        struct comparison *comparison, struct error *error)
{
    struct arena *arena = options->arena;
    const struct side *first = sides, *last = &sides[options->word_count - 1];
    while (!first->result)
        first++;
    *comparison = (struct comparison){.alpha = STATISTICS_ALPHA};
    if (first != last)
        vec_push(arena, &comparison->sides, *first);
    vec_push(arena, &comparison->sides, *last);
    vec_each (side, &comparison->sides)
        if (!limit_names_check_side(arena, &options->limits, side, error))
            return false;
    comparison->limits = first == last ? limit_levels(arena, &options->limits) : options->limits;
    if (!options->limits.count && first != last)
        comparison->limits = limit_defaults(arena, first->result);
    comparison_judge(arena, comparison);
    comparison_find_functions(arena, comparison);
    if (first != last)
        comparison->history = history_make(arena, comparison, sides, options->word_count);
    return true;
}

static bool diff_suites(struct invocation *invocation, const struct stored_suite *files)
{
    const struct options *options = invocation->options;
    const struct stored_suite *last = &files[options->word_count - 1];
    struct suite_verdict suite = {.name = options->words[options->word_count - 1],
                                  .baseline = options->words[0]};
    vec_each (result, &last->results) {
        struct suite_entry entry = {.name = result->name};
        if (!judge_sides(options, sides_of(options, files, entry.name), &entry.comparison,
                         &invocation->error))
            return within_context(&invocation->error, "%.200s", entry.name);
        entry.standing = entry.comparison.sides.count > 1 ? STANDING_COMPARED : STANDING_NEW;
        if (entry.standing == STANDING_NEW && stored_suite_has_failed(files, entry.name))
            entry = (struct suite_entry){result->name, STANDING_FAILED,
                                         .reason = "it had failed in the first file"};
        vec_push(options->arena, &suite.entries, entry);
    }
    suite_add_failures(options->arena, &suite, last);
    vec_each (result, &files->results)
        if (!stored_suite_find(last, result->name) && !stored_suite_has_failed(last, result->name))
            vec_push(options->arena, &suite.entries, {.name = result->name, .standing = STANDING_GONE});
    suite_judge(options->arena, &suite);
    return verdicts_report_suite(invocation, &suite);
}

bool mode_diff(struct invocation *invocation)
{
    const struct options *options = invocation->options;
    struct stored_suite *files = arena_array(options->arena, struct stored_suite, options->word_count);
    struct comparison comparison;
    if (!load_files(options, files, &invocation->error))
        return false;
    if (files->name)
        return diff_suites(invocation, files);
    if (!judge_sides(options, sides_of(options, files, NULL), &comparison, &invocation->error))
        return false;
    if (!order_check_name(&invocation->output.report.ordering, &vec_last(&comparison.sides)->result->rows,
                          &invocation->error))
        return false;
    return verdicts_report(invocation, &comparison);
}
