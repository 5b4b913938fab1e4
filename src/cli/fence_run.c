#include "cli/fence_run.h"

#include "run/loop.h"

static enum loop_step stop_after_one(void *context, size_t rounds, int64_t round_ns, struct error *error)
{
    (void)context, (void)rounds, (void)round_ns, (void)error;
    return LOOP_ENOUGH;
}

// Of the user's options, only those that decide what runs.
static bool make_options(const struct options *given, struct options *options, struct error *error)
{
    static char words[][20] = {"xstat", "--simulate=builtin", "true"};
    char **argv = arena_array(given->arena, char *, LENGTH(words) + 1);
    for (size_t i = 0; i < LENGTH(words); i++)
        argv[i] = words[i];
    if (!options_parse(given->arena, LENGTH(words), argv, options, error))
        return false;
    options->suite = given->suite;
    options->against = given->against;
    options->shell = given->shell;
    options->timeout_ms = given->timeout_ms;
    return true;
}

static bool run_once(const struct options *given, const job_vec *jobs, struct command streams,
                     struct loop_end *end, struct error *error)
{
    struct options options;
    if (!make_options(given, &options, error))
        return false;
    job_vec set_up = {0};
    vec_each (job, jobs) {
        vec_push(given->arena, &set_up, *job);
        vec_last(&set_up)->setup = NULL;
    }
    struct trial trial = {.options = &options};
    struct trial_result opened;
    bool has_run = trial_open(&trial, &set_up, streams, &opened, error);
    if (has_run) {
        const struct loop loop = {
            .benchmarks = trial.benchmarks, .count = trial.count, .after_round = stop_after_one};
        has_run = loop_run(&loop, end, error);
    }
    trial_close(&trial);
    return has_run;
}

bool fence_run(const struct trial *measured, const job_vec *jobs, struct command streams,
               struct trial_result *result, struct error *error)
{
    const struct request *request = measured->benchmarks[measured->count - 1].request;
    if (jobs->count < 2 || engine_has(request_lead(request), ENGINE_FENCES))
        return true;
    for (size_t i = 0; i < measured->count; i++)
        benchmark_make_way(&measured->benchmarks[i]);
    struct loop_end end = {0};
    struct error failure = {0};
    const bool has_run = run_once(measured->options, jobs, streams, &end, &failure);
    result->interrupted_by = end.outcome.interrupted_by;
    if (result->interrupted_by || failure.status == EXIT_CANNOT_JUDGE) {
        result->failed_job = end.benchmark;
        *error = failure;
        return false;
    }
    if (!has_run || !end.is_clean)
        notes_add(request->setup.notes, "Not checked: whether a side reads your own tree, because %s.",
                  has_run ? "the command failed under the builtin engine" : failure.cause);
    return true;
}
