#include "merge/admit.h"

#include <math.h>
#include <string.h>

#include "base/text.h"

static bool check_kind(const char *path, const struct result *result, struct error *error)
{
    if (result->merged) {
        error_set(error, "%s is a merged result already", path);
        return remedy(error, "merge the files that it was made from, and keep it out of their pattern");
    }
    if (result->is_comparison) {
        error_set(error, "%s holds a comparison, which cannot be merged", path);
        return remedy(error, "store each result with --save, or with --format=json and no limit");
    }
    if (!isnan(result->time)) {
        error_set(error, "%s holds intervals, which cannot be merged", path);
        return remedy(error,
                      "for the pieces of one log, oldest first: cat LOG.1 LOG | xstat --report -\n"
                      "for ranks, measure without -I; or add --summary, and keep each file's last line");
    }
    if (result->division != BY_NOTHING) {
        error_set(error, "%s has rows for each %s, which cannot be merged", path,
                  division_names[result->division]);
        return remedy(error, "measure without -A and the --per- options");
    }
    return true;
}

// Hosts may have different CPUs to count, but the delay and the filters must agree.
static const char *coverage_without_cpus(struct arena *arena, const struct result *result)
{
    if (!result_counts_cpus(result))
        return result->coverage;
    const char *rest = strstr(result->coverage, ", ");
    return arena_printf(arena, "CPUs%s", rest ? rest : "");
}

static const char *job_in_words(struct arena *arena, const struct rank *rank)
{
    if (!rank->is_known)
        return NULL;
    const char *job = rank->job ? rank->job : "a job";
    return rank->size ? arena_printf(arena, "%s with %ju ranks", job, (uintmax_t)rank->size) : job;
}

static bool check_alike(const struct merger *merger, const char *path, const struct result *result,
                        struct arena *scratch, struct error *error)
{
    const struct result *common = &merger->common;
    const struct merged_file *first = &merger->files.items[0].facts;
    const char *const same = "merge only results that were measured in the same way";
    const struct {
        const char *what, *first, *next, *if_none, *remedy;
    } conditions[] = {
        {"source", common->machine.simulator, result->machine.simulator, "real counters", same},
        {"architecture", common->machine.architecture, result->machine.architecture, "",
         "merge each architecture's files by themselves"},
        {"coverage", coverage_without_cpus(scratch, common), coverage_without_cpus(scratch, result), "",
         same},
        {"function", common->within, result->within, "the whole command", same},
        {"job", job_in_words(scratch, &first->rank), job_in_words(scratch, &result->rank), "none",
         "remove the files of earlier jobs; to merge across jobs, drop each file's key \"rank\""},
    };
    for (size_t i = 0; i < LENGTH(conditions); i++) {
        const char *before = conditions[i].first, *after = conditions[i].next, *none = conditions[i].if_none;
        if (text_equal(before, after))
            continue;
        error_set(error, "the %s differs: '%.150s' in %s, '%.150s' in %s", conditions[i].what,
                  before ? before : none, first->path, after ? after : none, path);
        return remedy(error, "%s", conditions[i].remedy);
    }
    return true;
}

// The path of an earlier file that has the fingerprint; else NULL, and this file has it from now on.
static const char *claim(struct merger *merger, const void *fingerprint, size_t size)
{
    const size_t next = merger->files.count;
    const size_t owner = map_intern(merger->arena, &merger->fingerprints, fingerprint, size, next);
    return owner == next ? NULL : merger->files.items[owner].facts.path;
}

static const char *claim_text(struct merger *merger, const char *text)
{
    return claim(merger, text, strlen(text));
}

// No two measurements agree in their time and in every value.
static const char *claim_measurement(struct merger *merger, const struct result *result,
                                     struct arena *scratch)
{
    const char *when = arena_printf(scratch, "at %s %ju %jd %a %a", result->host ? result->host : "",
                                    (uintmax_t)result->rank.number, (intmax_t)result->started,
                                    result->period.from, result->period.to);
    const size_t length = strlen(when), size = length + result->rows.count * sizeof(double);
    char *fingerprint = arena_alloc(scratch, size + 1, 1), *values = stpcpy(fingerprint, when);
    for (size_t i = 0; i < result->rows.count; i++)
        memcpy(values + i * sizeof(double), &result->rows.items[i].value, sizeof(double));
    return claim(merger, fingerprint, size);
}

static bool check_new(struct merger *merger, const char *path, const struct result *result,
                      struct arena *scratch, struct error *error)
{
    const char *other = claim_measurement(merger, result, scratch);
    if (other) {
        error_set(error, "%s and %s hold the same measurement, which would count twice", other, path);
        return remedy(error, "name each file once");
    }
    const uintmax_t rank = result->rank.number;
    if (result->rank.is_known && (other = claim_text(merger, arena_printf(scratch, "rank %ju", rank)))) {
        error_set(error, "%s and %s are both rank %ju", other, path, rank);
        return remedy(error, "merge one file for each rank");
    }
    if (!text_starts_with(result->coverage, "running tasks"))
        return true;
    other = claim_text(merger,
                       arena_printf(scratch, "of %s %s", result->host ? result->host : "", result->title));
    if (other) {
        error_set(error, "%s and %s both count %.200s on one host", other, path, result->title);
        return remedy(error, "merge one file for each process");
    }
    return true;
}

bool admit_file(struct merger *merger, const char *path, const struct result *result, struct arena *scratch,
                struct error *error)
{
    if (!check_kind(path, result, error))
        return false;
    if (merger->files.count && !check_alike(merger, path, result, scratch, error))
        return false;
    return check_new(merger, path, result, scratch, error);
}
