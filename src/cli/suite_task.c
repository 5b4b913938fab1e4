#include "cli/suite_task.h"

#include <string.h>

#include "base/map.h"
#include "base/text.h"
#include "cli/jobs.h"
#include "cli/limit_names.h"
#include "cli/option_table.h"

static bool parse_layer(struct arena *arena, const string_vec *words, struct options *layer,
                        struct error *error)
{
    VEC(char *) argv = {0};
    vec_push(arena, &argv, arena_strdup(arena, "xstat"));
    vec_each (word, words)
        vec_push(arena, &argv, arena_strdup(arena, *word));
    vec_push(arena, &argv, NULL);
    if (!options_parse(arena, (int)argv.count - 1, argv.items, layer, error))
        return false;
    if (layer->word_count) {
        error_set(error, "'%.100s' is not an option", layer->words[0]);
        return remedy(error, "the command belongs under run");
    }
    vec_each (given, &layer->given)
        if (given->spec->is_for_whole_call)
            return fail(error, "--%s is not for one benchmark; give it on the command line",
                        given->spec->name);
    return options_check_commands(layer, error);
}

static void override_job(struct arena *arena, struct job *job, const struct job *over)
{
    if (over->surroundings.folder)
        job->surroundings.folder = over->surroundings.folder;
    if (over->input)
        job->input = over->input;
    if (over->status != JOB_NO_STATUS)
        job->status = over->status;
    vec_each (variable, &over->surroundings.variables)
        vec_push(arena, &job->surroundings.variables, *variable);
    job->setup = jobs_join_hooks(arena, job->setup, over->setup);
    job->pre = jobs_join_hooks(arena, job->pre, over->pre);
    job->post = jobs_join_hooks(arena, job->post, over->post);
}

static void override_by_options(struct arena *arena, struct job *job, const struct options *options)
{
    struct job over = jobs_only(options);
    if (!options->statuses.count)
        over.status = JOB_NO_STATUS;
    override_job(arena, job, &over);
}

bool task_make(struct arena *arena, const struct options *typed, const struct suite_file *suite,
               const struct suite_benchmark *benchmark, struct task *task, struct error *error)
{
    struct options layers[] = {{0}, {0}, *typed};
    if (!parse_layer(arena, &suite->options.words, &layers[0], error))
        return within_context(error, "%s:%zu", typed->suite, suite->options.line);
    if (!parse_layer(arena, &benchmark->options.words, &layers[1], error))
        return within_context(error, "%s:%zu", typed->suite, benchmark->options.line);
    const struct job own = parameters_fill_job(arena, &(parameter_vec){0}, 0, &benchmark->job);
    task->job = (struct job){.name = own.name, .text = own.text, .words = own.words};
    override_by_options(arena, &task->job, &layers[0]);
    override_by_options(arena, &task->job, &layers[1]);
    override_job(arena, &task->job, &own);
    override_by_options(arena, &task->job, &layers[2]);
    return options_layered(arena, layers, LENGTH(layers), &task->options, error);
}

static bool check_figures(const struct task *task, struct error *error)
{
    // Nothing has been built yet, so no function can be looked up.
    const struct error too_early = {.cause = "functions are looked up after the build"};
    struct subject subject = {.repeats = true, .no_symbols = &too_early};
    vec_push(task->options.arena, &subject.job.words, "true");
    struct options options = task->options;
    options.within = NULL;
    options.limits = (limit_vec){0};
    vec_each (limit, &task->options.limits)
        if (!text_ends_with(limit->name, "_per_call"))
            vec_push(options.arena, &options.limits, *limit);
    const struct request *request = request_make(&options, &subject, error);
    if (!request && strstr(error->cause, too_early.cause)) {
        *error = (struct error){0};
        return true;
    }
    const bool is_valid = request && limit_names_check_plan(task->options.arena, &task->options.limits,
                                                            request->setup.plan, error);
    request_free(request);
    return is_valid;
}

static bool check_one(const struct options *typed, const struct suite_file *suite,
                      const struct suite_benchmark *benchmark, struct error *error)
{
    struct arena scratch = {0};
    struct task task;
    bool is_valid = task_make(&scratch, typed, suite, benchmark, &task, error);
    if (is_valid && !(options_check(&task.options, error) && check_figures(&task, error))) {
        const size_t line = benchmark->options.words.count ? benchmark->options.line : suite->options.line;
        if (line)
            error_add_prefix(error, "%s:%zu", typed->suite, line);
        is_valid = false;
    }
    arena_free(&scratch);
    return is_valid;
}

bool task_check_all(const struct options *typed, const struct suite_file *suite, struct error *error)
{
    struct arena scratch = {0};
    struct map checked = {0};
    bool is_valid = true;
    for (size_t i = 0; is_valid && i < suite->benchmarks.count; i++) {
        const struct suite_benchmark *benchmark = &suite->benchmarks.items[i];
        if (map_intern_string(&scratch, &checked,
                              text_join(&scratch, &benchmark->options.words, "\n", SIZE_MAX), i) == i)
            is_valid = check_one(typed, suite, benchmark, error);
    }
    arena_free(&scratch);
    return is_valid;
}
