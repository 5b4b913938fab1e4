#include "suite/suite_file.h"

#include <limits.h>
#include <string.h>

#include "base/file.h"
#include "base/map.h"
#include "base/text.h"
#include "suite/parameters.h"
#include "suite/yaml_file.h"

// Aliases and parameters multiply what a file says.
enum { EXPANDED_MAX_MIB = 256, TEXT_MAX_BYTES = 16 << 10, VALUE_MAX_BYTES = 1 << 10 };

struct reader {
    struct arena *arena;
    const char *name;
    struct suite_file *suite;
    struct map names; // of the benchmarks so far, to their lines
    struct error *error;
};

// A benchmark before its parameters are filled in.
struct pattern {
    struct suite_benchmark benchmark;
    parameter_vec parameters;
};

#define fail_at(reader, line, ...)                                                                           \
    (error_set((reader)->error, __VA_ARGS__), within_context((reader)->error, "%s:%zu", (reader)->name, line))

static bool check_size(const struct reader *reader, size_t line)
{
    if (reader->arena->size > (size_t)EXPANDED_MAX_MIB << 20)
        return fail_at(reader, line, "the benchmarks take more than the limit of %d MiB", EXPANDED_MAX_MIB);
    return true;
}

static bool read_text(const struct reader *reader, const char *key, const struct node *node,
                      const char **text)
{
    if (node->kind == NODE_MAPPING) {
        (void)fail_at(reader, node->line, "%.100s takes a text, not a mapping", key);
        return remedy(reader->error, "put a value in quotes if it starts with { or holds ': '");
    }
    if (node->kind == NODE_LIST)
        return fail_at(reader, node->line, "%.100s takes a text, not a list", key);
    if (node->kind == NODE_NULL)
        return fail_at(reader, node->line, "%.100s has no value", key);
    if (strlen(node->text) > TEXT_MAX_BYTES)
        return fail_at(reader, node->line, "%.100s is longer than the limit of %d bytes", key,
                       TEXT_MAX_BYTES);
    *text = node->text;
    return true;
}

static bool read_phrase(const struct reader *reader, const char *key, const struct node *node,
                        const char **text)
{
    if (!read_text(reader, key, node, text))
        return false;
    *text = text_trim(reader->arena, *text, strlen(*text));
    if (!**text)
        return fail_at(reader, node->line, "%s has no value", key);
    return true;
}

// One text stands for a list of one.
static bool read_texts(const struct reader *reader, const char *key, const struct node *node,
                       string_vec *texts)
{
    const bool is_list = node->kind == NODE_LIST;
    for (size_t i = 0; i < (is_list ? node->members.count : 1); i++) {
        const char *text = NULL;
        if (!read_text(reader, key, is_list ? node->members.items[i].value : node, &text))
            return false;
        vec_push(reader->arena, texts, arena_strdup(reader->arena, text));
        if (!check_size(reader, node->line))
            return false;
    }
    return true;
}

// A script of several lines ends at the first that fails. `set -e` alone would pass over an item such as `a
// && b`.
static bool read_script(const struct reader *reader, const char *key, const struct node *node,
                        const char **script)
{
    string_vec lines = {0};
    if (!read_texts(reader, key, node, &lines))
        return false;
    const struct node joined = {NODE_TEXT, node->line,
                                .text = text_join(reader->arena, &lines, "\n[ $? = 0 ]\n", SIZE_MAX)};
    if (!read_phrase(reader, key, &joined, script))
        return false;
    if (strchr(*script, '\n'))
        *script = arena_printf(reader->arena, "set -e\n%s", *script);
    return true;
}

// Quotes hold a word together, and nothing is expanded, so sched:* and {cs,faults} need none.
static bool split_words(const struct reader *reader, const char *text, size_t line, string_vec *words)
{
    char *end = arena_alloc(reader->arena, strlen(text) + 1, 1);
    while (*(text += strspn(text, WHITESPACE))) {
        vec_push(reader->arena, words, end);
        for (; *text && !strchr(WHITESPACE, *text); text++) {
            const bool is_quote = *text == '"' || *text == '\'';
            const char *last = is_quote ? strchr(text + 1, *text) : text;
            if (!last)
                return fail_at(reader, line, "a quote in options is not closed");
            end = is_quote ? mempcpy(end, text + 1, (size_t)(last - text - 1)) : mempcpy(end, text, 1);
            text = last;
        }
        end++;
    }
    return true;
}

static bool read_options(const struct reader *reader, const struct node *node, struct suite_options *options)
{
    string_vec texts = {0};
    options->line = node->line;
    if (!read_texts(reader, "options", node, &texts))
        return false;
    vec_each (text, &texts) {
        // An item of a list is one word, unless it is an option with its value: "--max faults=9".
        const bool is_word =
            node->kind == NODE_LIST && !(**text == '-' && (*text)[strcspn(*text, " =")] == ' ');
        if (is_word)
            vec_push(reader->arena, &options->words, *text);
        else if (!split_words(reader, *text, node->line, &options->words))
            return false;
    }
    return true;
}

static bool read_variables(const struct reader *reader, const struct node *node, string_vec *variables)
{
    if (node->kind != NODE_MAPPING && !read_texts(reader, "env", node, variables))
        return false;
    for (size_t i = 0; node->kind == NODE_MAPPING && i < node->members.count; i++) {
        const struct member *member = &node->members.items[i];
        const char *value = "";
        if (member->value->kind != NODE_NULL && !read_text(reader, member->key->text, member->value, &value))
            return false;
        vec_push(reader->arena, variables, arena_printf(reader->arena, "%s=%s", member->key->text, value));
        if (!check_size(reader, node->line))
            return false;
    }
    vec_each (variable, variables)
        if (!surroundings_is_variable(*variable))
            return fail_at(reader, node->line, "env takes {NAME: value} or [NAME=value], not '%.100s'",
                           *variable);
    return true;
}

static bool read_parameters(const struct reader *reader, const struct node *node, parameter_vec *parameters)
{
    if (node->kind != NODE_MAPPING)
        return fail_at(reader, node->line, "parameters takes a mapping, such as {size: [small, large]}");
    vec_each (member, &node->members) {
        struct parameter parameter = {.name = member->key->text};
        if (!read_texts(reader, parameter.name, member->value, &parameter.values))
            return false;
        vec_each (value, &parameter.values)
            if (strlen(*value) > VALUE_MAX_BYTES)
                return fail_at(reader, member->key->line, "a value is longer than the limit of %d bytes",
                               VALUE_MAX_BYTES);
        if (!parameters_add(reader->arena, parameters, parameter, reader->error))
            return within_context(reader->error, "%s:%zu", reader->name, member->key->line);
    }
    return true;
}

static bool read_status(const struct reader *reader, const struct node *node, int *status)
{
    const char *text = NULL;
    uint64_t number = 0;
    if (!read_phrase(reader, "status", node, &text))
        return false;
    if (!text_to_u64(text, &number) || number > UCHAR_MAX)
        return fail_at(reader, node->line, "status takes a whole number from 0 to %d, not '%.40s'", UCHAR_MAX,
                       text);
    *status = (int)number;
    return true;
}

static bool read_command(const struct reader *reader, const struct node *node, struct job *job)
{
    if (node->kind == NODE_LIST)
        return read_texts(reader, "run", node, &job->words);
    return read_script(reader, "run", node, &job->text);
}

enum benchmark_key {
    KEY_NAME,
    KEY_RUN,
    KEY_PARAMETERS,
    KEY_INPUT,
    KEY_CWD,
    KEY_ENV,
    KEY_SETUP,
    KEY_PRE,
    KEY_POST,
    KEY_STATUS,
    KEY_OPTIONS
};
enum top_key { TOP_BUILD, TOP_OPTIONS, TOP_BENCHMARKS };

typedef char key_name[12];

static const key_name benchmark_keys[] = {
    [KEY_NAME] = "name", [KEY_RUN] = "run",       [KEY_PARAMETERS] = "parameters", [KEY_INPUT] = "input",
    [KEY_CWD] = "cwd",   [KEY_ENV] = "env",       [KEY_SETUP] = "setup",           [KEY_PRE] = "pre",
    [KEY_POST] = "post", [KEY_STATUS] = "status", [KEY_OPTIONS] = "options",       ""};
static const key_name top_keys[] = {
    [TOP_BUILD] = "build", [TOP_OPTIONS] = "options", [TOP_BENCHMARKS] = "benchmarks", ""};

static size_t place_among(const key_name *keys, const char *key)
{
    for (size_t i = 0; *keys[i]; i++)
        if (text_equal(keys[i], key))
            return i;
    return NO_INDEX;
}

static bool refuse_key(const struct reader *reader, const key_name *keys, const struct node *key)
{
    struct nearest nearest = {.typed = text_lower(reader->arena, key->text)};
    string_vec known = {0};
    for (const key_name *name = keys; **name; name++) {
        nearest_offer(&nearest, *name);
        vec_push(reader->arena, &known, *name);
    }
    (void)fail_at(reader, key->line, "unknown key '%.100s'", key->text);
    if (nearest.best)
        return remedy(reader->error, "did you mean '%s'?", nearest.best);
    if (place_among(keys == top_keys ? benchmark_keys : top_keys, key->text) != NO_INDEX)
        return remedy(reader->error, "it belongs %s; check its indentation",
                      keys == top_keys ? "to a benchmark" : "at the top of the file");
    return remedy(reader->error, "the keys here are %s", text_join(reader->arena, &known, ", ", SIZE_MAX));
}

static bool read_benchmark_key(const struct reader *reader, const struct member *member,
                               struct pattern *pattern)
{
    struct job *job = &pattern->benchmark.job;
    const char *key = member->key->text;
    const struct node *value = member->value;
    switch (place_among(benchmark_keys, key)) {
    case KEY_NAME:
        return read_phrase(reader, key, value, &job->name);
    case KEY_RUN:
        return read_command(reader, value, job);
    case KEY_PARAMETERS:
        return read_parameters(reader, value, &pattern->parameters);
    case KEY_INPUT:
        return read_phrase(reader, key, value, &job->input);
    case KEY_CWD:
        return read_phrase(reader, key, value, &job->surroundings.folder);
    case KEY_ENV:
        return read_variables(reader, value, &job->surroundings.variables);
    case KEY_SETUP:
        return read_script(reader, key, value, &job->setup);
    case KEY_PRE:
        return read_script(reader, key, value, &job->pre);
    case KEY_POST:
        return read_script(reader, key, value, &job->post);
    case KEY_STATUS:
        return read_status(reader, value, &job->status);
    case KEY_OPTIONS:
        return read_options(reader, value, &pattern->benchmark.options);
    default:
        return refuse_key(reader, benchmark_keys, member->key);
    }
}

static bool check_pattern(const struct reader *reader, const struct pattern *pattern)
{
    const struct suite_benchmark *benchmark = &pattern->benchmark;
    const struct job *job = &benchmark->job;
    if (!job->name)
        return fail_at(reader, benchmark->line, "this benchmark has no name");
    if (!job->text && !job->words.count)
        return fail_at(reader, benchmark->line, "'%.100s' has no run, which gives its command", job->name);
    vec_each (parameter, &pattern->parameters)
        if (!parameter_is_used(parameter, job, &benchmark->options.words))
            return fail_at(reader, benchmark->line,
                           "nothing that '%.100s' runs holds {%.100s}, so that parameter changes nothing",
                           job->name, parameter->name);
    if (reader->suite->benchmarks.count + parameters_variants(&pattern->parameters) > VARIANTS_MAX)
        return fail_at(reader, benchmark->line, "more than the limit of %d benchmarks", VARIANTS_MAX);
    return true;
}

static bool add_variant(struct reader *reader, const struct pattern *pattern, size_t variant)
{
    struct arena *arena = reader->arena;
    struct suite_benchmark benchmark = pattern->benchmark;
    benchmark.job = parameters_fill_job(arena, &pattern->parameters, variant, &benchmark.job);
    benchmark.options.words =
        parameters_fill_all(arena, &pattern->parameters, variant, &benchmark.options.words);
    const size_t earlier = map_find_string(&reader->names, benchmark.job.name);
    if (earlier != NO_INDEX)
        return fail_at(reader, benchmark.line, "the name '%.100s' is taken, on line %zu", benchmark.job.name,
                       earlier);
    map_intern_string(arena, &reader->names, benchmark.job.name, benchmark.line);
    vec_push(arena, &reader->suite->benchmarks, benchmark);
    return check_size(reader, benchmark.line);
}

static bool read_benchmark(struct reader *reader, const struct node *node)
{
    struct pattern pattern = {.benchmark = {.job.status = JOB_NO_STATUS, .line = node->line}};
    if (node->kind != NODE_MAPPING)
        return fail_at(reader, node->line, "a benchmark takes keys, at least name and run");
    vec_each (member, &node->members)
        if (!read_benchmark_key(reader, member, &pattern))
            return false;
    if (!check_pattern(reader, &pattern))
        return false;
    for (size_t variant = 0; variant < parameters_variants(&pattern.parameters); variant++)
        if (!add_variant(reader, &pattern, variant))
            return false;
    return true;
}

static bool read_benchmarks(struct reader *reader, const struct node *node)
{
    if (node->kind != NODE_LIST && node->kind != NODE_NULL)
        return fail_at(reader, node->line, "benchmarks takes a list: start each with '- name:'");
    vec_each (item, &node->members)
        if (!read_benchmark(reader, item->value))
            return false;
    return true;
}

static bool read_top_key(struct reader *reader, const struct member *member)
{
    switch (place_among(top_keys, member->key->text)) {
    case TOP_BUILD:
        return read_script(reader, "build", member->value, &reader->suite->build);
    case TOP_OPTIONS:
        return read_options(reader, member->value, &reader->suite->options);
    case TOP_BENCHMARKS:
        return read_benchmarks(reader, member->value);
    default:
        return refuse_key(reader, top_keys, member->key);
    }
}

bool suite_file_parse(struct arena *arena, const char *name, const char *bytes, size_t size,
                      struct suite_file *suite, struct error *error)
{
    struct reader reader = {.arena = arena, .name = name, .suite = suite, .error = error};
    const struct node *root = yaml_file_parse(arena, name, bytes, size, error);
    *suite = (struct suite_file){0};
    if (!root)
        return false;
    for (size_t i = 0; root->kind == NODE_MAPPING && i < root->members.count; i++)
        if (!read_top_key(&reader, &root->members.items[i]))
            return false;
    if (suite->benchmarks.count)
        return true;
    (void)fail_at(&reader, root->line, "no benchmarks");
    return remedy(
        error,
        "a suite has a list under the key benchmarks:\nbenchmarks: [{name: search, run: ./search needle}]");
}

bool suite_file_load(struct arena *arena, const char *path, struct suite_file *suite, struct error *error)
{
    const size_t limit = (size_t)YAML_FILE_MAX_MIB << 20;
    size_t size = 0;
    const char *bytes = file_read(arena, path, limit + 1, &size);
    if (!bytes)
        return fail(error, "cannot read %s: %m", path);
    if (size > limit)
        return fail(error, "%s: larger than the limit of %d MiB", path, YAML_FILE_MAX_MIB);
    return suite_file_parse(arena, path, bytes, size, suite, error);
}
