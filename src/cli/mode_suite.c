// --suite: reads the file, builds each side, runs the benchmarks, and gives one verdict.
#include <fnmatch.h>
#include <libgen.h>
#include <signal.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/file_tree.h"
#include "base/text.h"
#include "cli/modes.h"
#include "cli/save_file.h"
#include "cli/saving.h"
#include "cli/suite_run.h"
#include "cli/verdicts.h"
#include "process/signals.h"
#include "suite/checkout.h"

static bool is_named_by(const char *word, const char *name)
{
    return text_equal(word, name) || fnmatch(word, name, 0) == 0;
}

static bool is_chosen(const struct options *typed, const char *name)
{
    for (size_t i = 0; i < typed->word_count; i++)
        if (is_named_by(typed->words[i], name))
            return true;
    return !typed->word_count;
}

static bool check_name(const struct suite_run *run, const char *word, struct error *error)
{
    struct nearest nearest = {.typed = word};
    string_vec names = {0};
    vec_each (benchmark, &run->file->benchmarks) {
        if (is_named_by(word, benchmark->job.name))
            return true;
        nearest_offer(&nearest, benchmark->job.name);
        vec_push(run->arena, &names, benchmark->job.name);
    }
    error_set(error, "%s has no benchmark '%.100s'", run->typed->suite, word);
    if (nearest.best)
        return remedy(error, "did you mean '%s'?", nearest.best);
    return remedy(error, "it has '%s'", text_join(run->arena, &names, "', '", 8));
}

static bool choose_benchmarks(struct suite_run *run, struct error *error)
{
    for (size_t i = 0; i < run->typed->word_count; i++)
        if (!check_name(run, run->typed->words[i], error))
            return false;
    vec_each (benchmark, &run->file->benchmarks) {
        if (!is_chosen(run->typed, benchmark->job.name))
            continue;
        vec_push(run->arena, &run->benchmarks, benchmark);
        vec_push(run->arena, &run->verdict.entries,
                 {.name = benchmark->job.name, .standing = STANDING_MEASURED});
    }
    return true;
}

// `old_names` are those of the other side, in order; NULL if they are not known.
static void set_standings(struct suite_run *run, const string_vec *old_names)
{
    struct map old = {0}, new = {0};
    for (size_t i = 0; old_names && i < old_names->count; i++)
        map_intern_string(run->arena, &old, old_names->items[i], 0);
    vec_each (entry, &run->verdict.entries) {
        map_intern_string(run->arena, &new, entry->name, 0);
        entry->standing =
            !old_names || map_find_string(&old, entry->name) != NO_INDEX ? STANDING_COMPARED : STANDING_NEW;
    }
    for (size_t i = 0; old_names && i < old_names->count; i++)
        if (map_find_string(&new, old_names->items[i]) == NO_INDEX &&
            is_chosen(run->typed, old_names->items[i]))
            vec_push(run->arena, &run->verdict.entries,
                     {.name = old_names->items[i], .standing = STANDING_GONE});
}

static bool load_baseline(struct suite_run *run, struct error *error)
{
    const char *path = run->typed->baseline;
    struct stored_suite *baseline = arena_new(run->arena, struct stored_suite);
    if (!path || saving_starts_baseline(run->typed))
        return true;
    if (!stored_suite_load(run->arena, path, baseline, error))
        return false;
    if (!baseline->name) {
        error_set(error, "%s holds one result, not a suite's", path);
        return remedy(error, "make one with --suite %s --save FILE", run->typed->suite);
    }
    string_vec names = {0};
    vec_each (result, &baseline->results)
        vec_push(run->arena, &names, result->name);
    set_standings(run, &names);
    run->baseline = baseline;
    run->verdict.baseline = path;
    return true;
}

// The revision's own file says only which benchmarks it had. Without one, all are tried.
static void compare_with_old_file(struct suite_run *run)
{
    struct suite_file old;
    struct error unreadable;
    string_vec names = {0};
    const char *path = file_join(run->arena, run->old_site->folder, text_basename(run->typed->suite));
    const bool is_known = suite_file_load(run->arena, path, &old, &unreadable);
    for (size_t i = 0; is_known && i < old.benchmarks.count; i++)
        vec_push(run->arena, &names, old.benchmarks.items[i].job.name);
    set_standings(run, is_known ? &names : NULL);
}

static struct site site_in(struct arena *arena, const struct checkout *checkout, const char *tree,
                           const char *name)
{
    const char *folder = *checkout->prefix ? file_join(arena, tree, checkout->prefix) : tree;
    // The suite's own folder may be newer than the revision.
    file_tree_copy(file_join(arena, checkout->origin, checkout->prefix), folder);
    const char *other = tree == checkout->old_tree ? checkout->new_tree : checkout->old_tree;
    return (struct site){name,
                         arena_strdup(arena, folder),
                         arena_strdup(arena, checkout->origin),
                         arena_strdup(arena, tree),
                         clock_read_ns(CLOCK_REALTIME_COARSE),
                         arena_strdup(arena, other)};
}

// Workers read the sites, so those are in the options' arena.
static bool check_out(struct suite_run *run, struct checkout *checkout, struct error *error)
{
    const struct options *typed = run->typed;
    struct git git = {.arena = run->arena, .error = error};
    suite_run_show(run, 0, "copying both sides");
    const bool is_made =
        checkout_make(&git, run->new_site.folder ? run->new_site.folder : ".", typed->against, checkout);
    run->interrupted_by = git.interrupted_by;
    if (!is_made)
        return false;
    const struct site old = site_in(typed->arena, checkout, checkout->old_tree, typed->against);
    run->old_site = arena_copy(typed->arena, &old, 1, sizeof old);
    run->new_site = site_in(typed->arena, checkout, checkout->new_tree, "the working tree");
    run->verdict.baseline = text_starts_with(checkout->commit, typed->against)
                                ? arena_printf(run->arena, "%.12s", checkout->commit)
                                : arena_printf(run->arena, "%s (%.7s)", typed->against, checkout->commit);
    compare_with_old_file(run);
    return true;
}

static bool build(struct suite_run *run, const struct site *site, struct error *error)
{
    if (!run->file->build || !site)
        return true;
    suite_run_show(run, 0, site->tree ? arena_printf(run->arena, "building %s", site->name) : "building");
    return site_build(site, run->file->build, run->typed->show_output, &run->interrupted_by, error);
}

// A build that fails is a verdict, which the report must hold.
static bool measure(struct suite_run *run, struct error *error)
{
    struct error failure = {0};
    if (build(run, &run->new_site, &failure) && build(run, run->old_site, &failure))
        return suite_run_all(run, error);
    if (run->interrupted_by)
        return false;
    run->verdict.failure = error_text(run->arena, &failure);
    for (size_t i = 0; i < run->benchmarks.count; i++)
        run->verdict.entries.items[i].standing = STANDING_FAILED;
    return true;
}

static bool run_suite(struct invocation *invocation, struct suite_run *run)
{
    struct error *error = &invocation->error;
    struct checkout checkout = {0};
    int signal_fd = -1;
    // From here on no signal can end xstat before it has tidied up.
    if (!signals_catch(&signal_fd, error))
        return false;
    run->strangers = process_own_children(run->arena);
    const bool has_run = (!run->typed->against || check_out(run, &checkout, error)) && measure(run, error);
    if (checkout.temporary)
        suite_run_end_leftovers(run, SIGTERM);
    checkout_remove(&checkout);
    suite_run_show(run, 1, NULL);
    invocation->fatal_signal = run->interrupted_by ? run->interrupted_by : signals_pending_stop();
    if (!has_run)
        return false;
    suite_judge(run->arena, &run->verdict);
    if (!verdicts_report_suite(invocation, &run->verdict))
        return false;
    return !run->typed->save || saving_conclude_suite(invocation, run->arena, &run->verdict);
}

static bool check_limits(const struct options *typed, struct error *error)
{
    vec_each (limit, &typed->limits)
        if (limit->is_relative && !typed->baseline && !typed->against)
            return fail(error, "a limit in percent needs something to be a percentage of: add --against "
                               "REVISION or --baseline FILE");
    return true;
}

// NULL for xstat's own.
static const char *folder_of(struct arena *arena, const char *path)
{
    const char *folder = dirname(arena_strdup(arena, path));
    return text_equal(folder, ".") || text_starts_with(path, "/dev/") ? NULL : folder;
}

bool mode_suite(struct invocation *invocation)
{
    const struct options *typed = invocation->options;
    struct error *error = &invocation->error;
    if (!check_limits(typed, error) || (typed->save && !save_file_check(typed->save, error)))
        return false;
    struct arena arena = {0};
    struct suite_file file;
    struct suite_run run = {
        .typed = typed,
        .arena = &arena,
        .file = &file,
        .new_site = {.name = "this run", .folder = folder_of(typed->arena, typed->suite)},
        .shows_progress = !typed->show_output && !typed->quiet && !typed->verbose && isatty(STDERR_FILENO),
        .verdict.name = typed->suite,
    };
    const bool has_run = suite_file_load(&arena, typed->suite, &file, error) &&
                         task_check_all(typed, &file, error) && choose_benchmarks(&run, error) &&
                         load_baseline(&run, error) && run_suite(invocation, &run);
    arena_free(&arena);
    return has_run;
}
