#include "cli/saving.h"

#include <errno.h>
#include <libgen.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "cli/describe.h"
#include "result/stored.h"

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

// The name of a figure that the file gates on, and that was tried again and gave no value; or NULL.
static const char *lost_figure(struct arena *arena, const char *path, const struct result *measured)
{
    struct stat status;
    struct result stored;
    struct error unreadable;
    if (!lacks_a_value(measured) || stat(path, &status) < 0 || !S_ISREG(status.st_mode) ||
        !stored_load(arena, path, &stored, &unreadable))
        return NULL;
    const limit_vec limits = limit_defaults(arena, &stored);
    vec_each (limit, &limits)
        if (has_value_for(&stored, limit) && has_row_for(measured, limit) && !has_value_for(measured, limit))
            return limit->name;
    return NULL;
}

static bool save(struct invocation *invocation, const struct result *measured)
{
    const struct options *options = invocation->options;
    struct error *error = &invocation->error;
    const char *lost = lost_figure(options->arena, options->save, measured);
    if (lost) {
        error_set(error, "%.200s could not be counted, and %s has it, so nothing was saved", lost,
                  options->save);
        return remedy(error, "to do without that figure, remove the file");
    }
    if (output_save(options->save, measured, error))
        return true;
    invocation->status = 0;
    return false;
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
