#include "cli/jobs.h"

#include <string.h>
#include <wordexp.h>

#include "base/map.h"
#include "base/text.h"
#include "base/utf8.h"
#include "cli/shell.h"
#include "run/hook.h"
#include "suite/site.h"

// Such an option is given once for all commands, or once for each.
static size_t place_of(size_t command, size_t count)
{
    return count > 1 ? command : 0;
}

static const char *value_for(const string_vec *values, size_t command)
{
    if (!values->count)
        return NULL;
    return values->items[place_of(command, values->count)];
}

static struct job job_at(const struct options *options, size_t command)
{
    const int_vec *statuses = &options->statuses;
    return (struct job){
        .name = value_for(&options->names, command),
        .surroundings = {value_for(&options->folders, command), options->variables},
        .input = value_for(&options->inputs, command),
        .setup = value_for(&options->setups, command),
        .pre = value_for(&options->pre, command),
        .post = value_for(&options->post, command),
        .status = statuses->count ? statuses->items[place_of(command, statuses->count)] : 0,
    };
}

struct job jobs_only(const struct options *options)
{
    struct job job = job_at(options, 0);
    job.words = (string_vec){.items = (const char **)options->words, .count = options->word_count};
    return job;
}

const char *jobs_join_hooks(struct arena *arena, const char *first, const char *second)
{
    if (!first || !second)
        return first ? first : second;
    return arena_printf(arena, "(%s\n)\n[ $? = 0 ] || exit\n%s", first, second);
}

// Commands take turns. Where they differ in their set-ups and not in their folders, those are likely to write
// the same files, and all would measure the last one's.
static bool is_set_up_anew(const struct options *options, size_t command)
{
    const struct job job = job_at(options, command);
    vec_each (parameter, &options->parameters)
        if (parameter_is_used(parameter, &(struct job){.setup = job.setup}, &(string_vec){0}) &&
            !parameter_is_used(parameter, &(struct job){.surroundings.folder = job.surroundings.folder},
                               &(string_vec){0}))
            return true;
    for (size_t i = 0; i < options->setups.count; i++) {
        const struct job other = job_at(options, i);
        if (text_equal(options->words[i], options->words[command]) && !text_equal(other.setup, job.setup) &&
            text_equal(other.surroundings.folder, job.surroundings.folder))
            return true;
    }
    return false;
}

static bool check_variables(const struct options *options, struct error *error)
{
    struct map seen = {0};
    for (size_t i = 0; i < options->variables.count; i++) {
        const char *variable = options->variables.items[i];
        const size_t length = strcspn(variable, "=");
        if (map_add(options->arena, &seen, variable, length))
            continue;
        error_set(error, "--env holds for all commands, and names %.*s twice", (int)length, variable);
        return remedy(error, "start each command with its own: 'NAME=VALUE command'");
    }
    return true;
}

// A command that does not use a parameter is run once, whatever its values.
static bool add_variants(const struct options *options, struct job job, bool *is_used, job_vec *jobs,
                         struct error *error)
{
    struct arena *arena = options->arena;
    parameter_vec used = {0};
    for (size_t i = 0; i < options->parameters.count; i++) {
        if (parameter_is_used(&options->parameters.items[i], &job, &(string_vec){0})) {
            vec_push(arena, &used, options->parameters.items[i]);
            is_used[i] = true;
        }
    }
    const size_t variants = parameters_variants(&used);
    if (jobs->count + variants > VARIANTS_MAX)
        return fail(error, "the parameters make more than the limit of %d commands", VARIANTS_MAX);
    job.name = job.name ? job.name : job.text;
    for (size_t variant = 0; variant < variants; variant++)
        vec_push(arena, jobs, parameters_fill_job(arena, &used, variant, &job));
    return true;
}

// A name that comes twice, or that JSON would hold as the same text, is told apart by its place.
static void number_twins(struct arena *arena, const job_vec *jobs)
{
    struct map seen = {0};
    for (size_t i = 0; i < jobs->count; i++)
        if (!map_add_string(arena, &seen, utf8_repair(arena, jobs->items[i].name)))
            jobs->items[i].name = arena_printf(arena, "%s #%zu", jobs->items[i].name, i + 1);
}

bool jobs_of(const struct options *options, job_vec *jobs, struct error *error)
{
    *jobs = (job_vec){0};
    if (!options->compare) {
        vec_push(options->arena, jobs, jobs_only(options));
        return true;
    }
    if (!check_variables(options, error))
        return false;
    bool *is_used = arena_array(options->arena, bool, options->parameters.count);
    for (size_t i = 0; i < options->word_count; i++) {
        struct job job = job_at(options, i);
        job.text = options->words[i];
        if (is_set_up_anew(options, i))
            job.pre = jobs_join_hooks(options->arena, job.setup, job.pre);
        if (!add_variants(options, job, is_used, jobs, error))
            return false;
    }
    for (size_t i = 0; i < options->parameters.count; i++)
        if (!is_used[i])
            return fail(error, "no command holds {%.100s}, so --parameter changes nothing",
                        options->parameters.items[i].name);
    if (jobs->count < 2)
        return fail(
            error,
            "--compare needs at least two commands, each in quotes: --compare 'gzip -1 f' 'gzip -9 f'");
    number_twins(options->arena, jobs);
    return true;
}

bool jobs_set_up(const struct job *job, struct command command, int *interrupted_by, struct error *error)
{
    struct visit visit;
    struct outcome outcome = {0};
    *interrupted_by = 0;
    if (!job->setup)
        return true;
    if (!surroundings_enter(&job->surroundings, &visit, error))
        return false;
    command.is_hook = true;
    const bool has_run = hook_run_script(command, "the set-up", job->setup, &outcome, error);
    surroundings_leave(&visit);
    *interrupted_by = outcome.interrupted_by;
    return has_run;
}

// False if it takes a shell.
static bool expand(struct arena *arena, struct job *job)
{
    wordexp_t words = {0};
    if (wordexp(text_trim(arena, job->text, strlen(job->text)), &words, WRDE_NOCMD) != 0)
        return false;
    string_vec *variables = &job->surroundings.variables;
    variables->capacity = 0; // other jobs share the items
    for (size_t i = 0; i < words.we_wordc; i++) {
        const bool is_variable = !job->words.count && surroundings_is_variable(words.we_wordv[i]);
        string_vec *list = is_variable ? variables : &job->words;
        vec_push(arena, list, arena_strdup(arena, words.we_wordv[i]));
    }
    wordfree(&words);
    return job->words.count > 0;
}

// wordexp would split a variable's value, and would look for files before a hook has made them.
static bool is_for_shell(const struct options *options, const struct job *job)
{
    const bool assigns_expansion = surroundings_is_variable(job->text) && strchr(job->text, '$');
    return options->shell ||
           (options->suite && (assigns_expansion || (job->pre && strpbrk(job->text, "*?["))));
}

static bool split(const struct options *options, const job_vec *all, struct job *job, struct error *error)
{
    if (!job->text || (!is_for_shell(options, job) && expand(options->arena, job)))
        return true;
    // A suite's sides have the same text, so a shell adds the same to both.
    if (options->shell || options->suite) {
        job->words = shell_command(options->arena, all, job->text);
        return true;
    }
    error_set(error, "'%.200s' is not one simple command", job->text);
    return remedy(error, "check its quotes; for pipes, redirections and the like, add --shell");
}

bool jobs_split(const struct options *options, const job_vec *all, struct job *job, struct error *error)
{
    struct visit visit;
    if (!surroundings_enter(&job->surroundings, &visit, error))
        return false;
    const bool is_split = split(options, all, job, error) &&
                          (!job->site || site_check_program(job->site, job->words.items[0], error));
    surroundings_leave(&visit);
    return is_split;
}
