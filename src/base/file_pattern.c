#include "base/file_pattern.h"

#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/text.h"

#define VARIABLE_OPENING "%q{"

// Of the field that starts at a %; 0 if none does.
static size_t field_length(const char *at)
{
    if (at[1] && strchr("hp%", at[1]))
        return 2;
    if (!text_starts_with(at, VARIABLE_OPENING))
        return 0;
    const char *name = at + strlen(VARIABLE_OPENING), *end = name + strcspn(name, "{}%=/");
    return end > name && *end == '}' ? (size_t)(end + 1 - at) : 0;
}

// The first % that starts no field, or NULL.
static const char *find_stray(const char *pattern)
{
    const char *at = strchr(pattern, '%');
    while (at && field_length(at))
        at = strchr(at + field_length(at), '%');
    return at;
}

static const char *variable_of(struct arena *arena, const char *field)
{
    const char *name = field + strlen(VARIABLE_OPENING);
    return arena_strndup(arena, name, strcspn(name, "}"));
}

// NULL if it has none.
static const char *value_of(struct arena *arena, const char *field)
{
    struct utsname system;
    switch (field[1]) {
    case 'h':
        return uname(&system) == 0 ? arena_strdup(arena, system.nodename) : NULL;
    case 'p':
        return arena_printf(arena, "%d", getpid());
    case 'q':
        return getenv(variable_of(arena, field));
    default:
        return "%";
    }
}

static bool check_value(const char *field, const char *value, struct error *error)
{
    if (!value || !*value) {
        error_set(error, "%.100s is %s", field, value ? "empty" : "not set");
        return remedy(error, "start xstat where it has a value, as in: mpirun xstat ...; or use %%h.%%p");
    }
    // Dots alone could make "..", also with their neighbours.
    if (strchr(value, '/') || !value[strspn(value, ".")]) {
        error_set(error, "%.100s is '%.100s', which could lead to another folder", field, value);
        return remedy(error,
                      "a value may not hold a / or be only dots; let the shell expand a folder's name");
    }
    return true;
}

static const char *expand(struct arena *arena, const char *pattern, struct error *error)
{
    string_vec pieces = {0};
    for (const char *at = pattern; *at;) {
        const bool is_field = *at == '%';
        const size_t length = is_field ? field_length(at) : strcspn(at, "%");
        const char *piece = arena_strndup(arena, at, length);
        const char *value = is_field ? value_of(arena, piece) : piece;
        if (is_field && !check_value(piece, value, error))
            return NULL;
        vec_push(arena, &pieces, value);
        at += length;
    }
    const char *name = text_join(arena, &pieces, "", SIZE_MAX);
    return text_equal(name, "-") ? "./-" : name; // a file, not standard output
}

const char *file_pattern_expand(struct arena *arena, const char *pattern, struct error *error)
{
    if (!strchr(pattern, '%'))
        return pattern;
    const char *stray = find_stray(pattern);
    if (!stray)
        return expand(arena, pattern, error);
    if (!strstr(pattern, VARIABLE_OPENING))
        return pattern;
    // It was surely meant as a pattern. Taken as it is, it would give every rank the same file.
    error_set(error, "this %% starts none of %%h, %%p and %%q{VARIABLE}");
    error_set_place(error, pattern, (size_t)(stray - pattern));
    error_set_remedy(error, "write %%%% for a %% itself");
    return NULL;
}

bool file_pattern_varies(const char *pattern)
{
    const char *at = strchr(pattern, '%');
    while (at && at[1] == '%')
        at = strchr(at + 2, '%');
    return at && !find_stray(pattern);
}

bool file_pattern_tells_apart(struct arena *arena, const char *pattern,
                              bool (*is_common)(const char *variable))
{
    for (const char *at = strchr(pattern, '%'); at && field_length(at);
         at = strchr(at + field_length(at), '%'))
        if (at[1] == 'p' || (at[1] == 'q' && !is_common(variable_of(arena, at))))
            return true;
    return false;
}

const char *file_pattern_spoiler(const char *name)
{
    return strstr(name, "%h") || strstr(name, "%p") ? find_stray(name) : NULL;
}
