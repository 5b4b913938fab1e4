#include "suite/parameters.h"

#include <stdio.h>
#include <string.h>
#include <sys/param.h>

#include "base/text.h"

enum { PARAMETERS_MAX = 16 };

bool parameters_add(struct arena *arena, parameter_vec *parameters, struct parameter parameter,
                    struct error *error)
{
    if (!*parameter.name || strpbrk(parameter.name, "{}" WHITESPACE))
        return fail(error, "'%.100s' cannot name a parameter; use one word", parameter.name);
    if (!parameter.values.count)
        return fail(error, "the parameter %.100s has no values", parameter.name);
    if (parameters->count == PARAMETERS_MAX)
        return fail(error, "more than the limit of %d parameters", PARAMETERS_MAX);
    vec_each (earlier, parameters)
        if (text_equal(earlier->name, parameter.name))
            return fail(error, "the parameter %.100s is given twice", parameter.name);
    vec_push(arena, parameters, parameter);
    return true;
}

size_t parameters_variants(const parameter_vec *parameters)
{
    size_t variants = 1;
    vec_each (parameter, parameters)
        variants = MIN(variants * parameter->values.count, (size_t)VARIANTS_MAX + 1);
    return variants;
}

// "${NAME}" is the shell's.
static bool stands_at(const struct parameter *parameter, const char *text, const char *at)
{
    return *at == '{' && (at == text || at[-1] != '$') && text_starts_with(at + 1, parameter->name) &&
           at[1 + strlen(parameter->name)] == '}';
}

static bool stands_in(const struct parameter *parameter, const char *text)
{
    for (const char *at = text; at && *at; at++)
        if (stands_at(parameter, text, at))
            return true;
    return false;
}

static bool stands_in_any(const struct parameter *parameter, const string_vec *texts)
{
    vec_each (text, texts)
        if (stands_in(parameter, *text))
            return true;
    return false;
}

bool parameter_is_used(const struct parameter *parameter, const struct job *job, const string_vec *options)
{
    const char *texts[] = {job->text, job->surroundings.folder, job->input, job->setup, job->pre, job->post};
    return stands_in_any(parameter, &(string_vec){.items = texts, .count = LENGTH(texts)}) ||
           stands_in_any(parameter, &job->words) || stands_in_any(parameter, &job->surroundings.variables) ||
           stands_in_any(parameter, options);
}

static const char *value_of(const parameter_vec *parameters, size_t variant, const struct parameter *wanted)
{
    for (const struct parameter *later = vec_last(parameters); later > wanted; later--)
        variant /= later->values.count;
    return wanted->values.items[variant % wanted->values.count];
}

static const struct parameter *parameter_at(const parameter_vec *parameters, const char *text, const char *at)
{
    vec_each (parameter, parameters)
        if (stands_at(parameter, text, at))
            return parameter;
    return NULL;
}

// Returns the length. `filled` may be NULL.
static size_t fill(const parameter_vec *parameters, size_t variant, const char *text, char *filled)
{
    size_t length = 0;
    for (const char *at = text; *at;) {
        const struct parameter *parameter = parameter_at(parameters, text, at);
        const char *piece = parameter ? value_of(parameters, variant, parameter) : at;
        const size_t size = parameter ? strlen(piece) : 1;
        if (filled)
            snprintf(filled + length, size + 1, "%.*s", (int)size, piece);
        length += size;
        at += parameter ? strlen(parameter->name) + 2 : 1;
    }
    return length;
}

const char *parameters_fill(struct arena *arena, const parameter_vec *parameters, size_t variant,
                            const char *text)
{
    if (!text)
        return NULL;
    char *filled = arena_alloc(arena, fill(parameters, variant, text, NULL) + 1, 1);
    fill(parameters, variant, text, filled);
    return filled;
}

string_vec parameters_fill_all(struct arena *arena, const parameter_vec *parameters, size_t variant,
                               const string_vec *texts)
{
    string_vec filled = {0};
    vec_each (text, texts)
        vec_push(arena, &filled, parameters_fill(arena, parameters, variant, *text));
    return filled;
}

static const char *fill_name(struct arena *arena, const parameter_vec *parameters, size_t variant,
                             const char *name)
{
    const char *filled = parameters_fill(arena, parameters, variant, name);
    vec_each (parameter, parameters)
        if (name && !stands_in(parameter, name))
            filled = arena_printf(arena, "%s %s=%s", filled, parameter->name,
                                  value_of(parameters, variant, parameter));
    return filled;
}

struct job parameters_fill_job(struct arena *arena, const parameter_vec *parameters, size_t variant,
                               const struct job *job)
{
    return (struct job){
        .name = fill_name(arena, parameters, variant, job->name),
        .text = parameters_fill(arena, parameters, variant, job->text),
        .words = parameters_fill_all(arena, parameters, variant, &job->words),
        .surroundings = {parameters_fill(arena, parameters, variant, job->surroundings.folder),
                         parameters_fill_all(arena, parameters, variant, &job->surroundings.variables)},
        .input = parameters_fill(arena, parameters, variant, job->input),
        .setup = parameters_fill(arena, parameters, variant, job->setup),
        .pre = parameters_fill(arena, parameters, variant, job->pre),
        .post = parameters_fill(arena, parameters, variant, job->post),
        .status = job->status,
    };
}
