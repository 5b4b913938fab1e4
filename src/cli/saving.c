#include "cli/saving.h"

#include <errno.h>
#include <libgen.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "cli/describe.h"
#include "cli/save_file.h"

bool saving_starts_baseline(const struct options *options)
{
    const char *save = options->save, *baseline = options->baseline;
    if (!save || !baseline || access(baseline, F_OK) == 0 || errno != ENOENT)
        return false;
    return text_equal(text_basename(save), text_basename(baseline)) &&
           file_is_same(dirname(arena_strdup(options->arena, save)),
                        dirname(arena_strdup(options->arena, baseline)));
}

static bool has_value_for(const struct result *result, const struct limit *limit)
{
    vec_each (row, &result->rows)
        if (limit_covers(limit, row) && status_has_value(row->status))
            return true;
    return false;
}

static bool has_row_for(const struct result *result, const struct limit *limit)
{
    vec_each (row, &result->rows)
        if (limit_covers(limit, row))
            return true;
    return false;
}

static bool lacks_a_value(const struct result *result)
{
    vec_each (row, &result->rows)
        if (!status_has_value(row->status))
            return true;
    return false;
}

// Refuses if a figure that the stored result gates on was tried again and gave no value. `stored` may be
// NULL.
static bool check_no_loss(struct arena *arena, const char *path, const struct result *stored,
                          const struct result *measured, struct error *error)
{
    const limit_vec limits = stored ? limit_defaults(arena, stored) : (limit_vec){0};
    vec_each (limit, &limits) {
        if (!has_value_for(stored, limit) || !has_row_for(measured, limit) || has_value_for(measured, limit))
            continue;
        error_set(error, "%.200s could not be counted, and %s has it, so nothing was saved", limit->name,
                  path);
        return remedy(error, "to do without that figure, remove the file");
    }
    return true;
}

// Empty if the file holds nothing that xstat can read.
static struct stored_suite earlier_content(struct arena *arena, const char *path)
{
    struct stat status;
    struct stored_suite stored;
    struct error unreadable;
    if (stat(path, &status) < 0 || !S_ISREG(status.st_mode) ||
        !stored_suite_load(arena, path, &stored, &unreadable))
        return (struct stored_suite){0};
    return stored;
}

static bool store(struct invocation *invocation, const struct stored_suite *saved)
{
    if (save_file_write(invocation->options->save, saved, &invocation->error))
        return true;
    invocation->status = 0;
    return false;
}

static bool save(struct invocation *invocation, const struct result *measured)
{
    const struct options *options = invocation->options;
    const struct stored_suite earlier =
        lacks_a_value(measured) ? earlier_content(options->arena, options->save) : (struct stored_suite){0};
    if (!check_no_loss(options->arena, options->save, earlier.name ? NULL : earlier.results.items, measured,
                       &invocation->error))
        return false;
    struct result only = *measured;
    return store(invocation, &(struct stored_suite){.results = {.items = &only, .count = 1}});
}

static void say(const struct invocation *invocation, const char *what)
{
    const struct options *options = invocation->options;
    const char *remark = arena_printf(options->arena, "The baseline %s %s.", options->save, what);
    mode_write_remarks(invocation, &(string_vec){.items = &remark, .count = 1});
}

// Replacing a baseline that was not met would let a second try pass, and replacing one that was only just met
// would let small rises add up.
static bool move_baseline(struct invocation *invocation, const struct comparison *comparison)
{
    const bool is_new = comparison->sides.count == 1;
    if (comparison->verdict != VERDICT_PASS)
        return true;
    if (!is_new && !comparison_is_improvement(comparison)) {
        say(invocation, "is kept, since this result is not clearly better");
        return true;
    }
    if (!save(invocation, vec_last(&comparison->sides)->result))
        return false;
    say(invocation, is_new ? "did not exist, so no change was judged; it now holds this result"
                           : "now holds this better result");
    return true;
}

bool saving_conclude(struct invocation *invocation, const struct trial_result *result)
{
    const struct options *options = invocation->options;
    const struct comparison *comparison = &result->comparison;
    const struct result *measured = vec_last(&comparison->sides)->result;
    if (!result_counted_anything(measured))
        return fail(&invocation->error, "%s%s", describe_nothing_counted(options->arena, measured),
                    options->save ? ", so nothing was saved" : "");
    if (!options->save || result->interrupted_by || comparison->verdict == VERDICT_CANNOT_JUDGE)
        return true;
    if (options->baseline && (comparison->sides.count == 1 || file_is_same(options->save, options->baseline)))
        return move_baseline(invocation, comparison);
    return save(invocation, measured);
}

// What the file is to hold for that benchmark; NULL for nothing.
static const struct result *result_to_keep(const struct suite_entry *entry, const struct result *stored,
                                           bool moves)
{
    if (entry->standing == STANDING_GONE)
        return NULL;
    const bool stays =
        moves && entry->standing == STANDING_COMPARED && !comparison_is_improvement(&entry->comparison);
    return stays ? stored : vec_last(&entry->comparison.sides)->result;
}

static bool may_save(const struct suite_verdict *suite, bool moves)
{
    vec_each (entry, &suite->entries)
        if (entry->verdict == VERDICT_CANNOT_JUDGE || (moves && entry->verdict != VERDICT_PASS))
            return false;
    return !suite->failure;
}

// Benchmarks that the command line left out stay as they are.
static void keep_the_others(struct arena *arena, const struct stored_suite *earlier,
                            const struct suite_verdict *suite, struct stored_suite *saved)
{
    struct map handled = {0};
    vec_each (entry, &suite->entries)
        map_intern_string(arena, &handled, entry->name, 0);
    vec_each (result, &earlier->results)
        if (earlier->name && map_find_string(&handled, result->name) == NO_INDEX)
            vec_push(arena, &saved->results, *result);
}

bool saving_conclude_suite(struct invocation *invocation, struct arena *arena,
                           const struct suite_verdict *suite)
{
    const struct options *options = invocation->options;
    const bool starts = saving_starts_baseline(options);
    const bool moves = starts || (options->baseline && file_is_same(options->save, options->baseline));
    if (!may_save(suite, moves) || invocation->fatal_signal) {
        say(invocation, "is left as it was");
        return true;
    }
    const struct stored_suite earlier = earlier_content(arena, options->save);
    struct stored_suite saved = {.name = suite->name};
    size_t changed = 0;
    if (options->word_count)
        keep_the_others(arena, &earlier, suite, &saved);
    vec_each (entry, &suite->entries) {
        const struct result *stored = stored_suite_find(&earlier, entry->name),
                            *kept = result_to_keep(entry, stored, moves);
        if (kept && !check_no_loss(arena, options->save, stored, kept, &invocation->error))
            return within_context(&invocation->error, "%.200s", entry->name);
        if (kept)
            vec_push(arena, &saved.results, *kept);
        changed += kept != stored;
    }
    if (moves && !changed) {
        say(invocation, "is kept, since no result is clearly better");
        return true;
    }
    if (!store(invocation, &saved))
        return false;
    if (moves)
        say(invocation,
            starts ? "did not exist, so no change was judged; it now holds these results"
                   : arena_printf(arena, "now follows the benchmarks that are better, new or gone (%zu)",
                                  changed));
    return true;
}
