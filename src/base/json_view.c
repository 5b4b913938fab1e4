#include "base/json_view.h"

#include <ctype.h>
#include <jansson.h>
#include <string.h>

enum { DEPTH_MAX = 64 };

struct json_cursor json_cursor_at(struct json_view view)
{
    return (struct json_cursor){.at = view.text, .end = view.size ? view.text + view.size : view.text};
}

static void give_up(struct json_cursor *cursor)
{
    cursor->at = cursor->end;
    cursor->failed = true;
}

// The next byte that is not white space, or NUL at the end.
static inline char peek(struct json_cursor *cursor)
{
    const char *at = cursor->at;
    while (at != cursor->end && (*at == ' ' || *at == '\n' || *at == '\t' || *at == '\r'))
        at++;
    cursor->at = at;
    if (at == cursor->end)
        return '\0';
    return *at;
}

static inline bool accept(struct json_cursor *cursor, char symbol)
{
    if (peek(cursor) != symbol)
        return false;
    cursor->at++;
    return true;
}

bool json_enter(struct json_cursor *cursor, char opener)
{
    cursor->is_first = accept(cursor, opener);
    return cursor->is_first;
}

bool json_next(struct json_cursor *cursor, char closer)
{
    const bool is_first = cursor->is_first;
    cursor->is_first = false;
    if (accept(cursor, closer))
        return false;
    if (!is_first && !accept(cursor, ','))
        give_up(cursor);
    return !cursor->failed;
}

// The opening quote ends any run of backslashes.
static bool is_escaped(const char *quote)
{
    const char *first = quote;
    while (first[-1] == '\\')
        first--;
    return (quote - first) % 2;
}

static inline void skip_string(struct json_cursor *cursor)
{
    const char *quote = cursor->at;
    do
        quote = memchr(quote + 1, '"', (size_t)(cursor->end - quote - 1));
    while (quote && is_escaped(quote));
    if (quote)
        cursor->at = quote + 1;
    else
        give_up(cursor);
}

static void skip_scalar(struct json_cursor *cursor)
{
    const char *start = cursor->at;
    while (cursor->at != cursor->end &&
           (isalnum((unsigned char)*cursor->at) || (*cursor->at && strchr("+-.", *cursor->at))))
        cursor->at++;
    if (cursor->at == start)
        give_up(cursor);
}

static struct json_view view_since(const struct json_cursor *cursor, const char *start)
{
    return cursor->failed ? (struct json_view){0} : (struct json_view){start, (size_t)(cursor->at - start)};
}

struct json_view json_take_key(struct json_cursor *cursor)
{
    if (peek(cursor) != '"') {
        give_up(cursor);
        return (struct json_view){0};
    }
    const char *start = cursor->at;
    skip_string(cursor);
    const struct json_view key = view_since(cursor, start);
    if (!accept(cursor, ':'))
        give_up(cursor);
    return key;
}

static void skip_value(struct json_cursor *cursor, unsigned depth)
{
    if (depth > DEPTH_MAX) {
        give_up(cursor);
    } else if (peek(cursor) == '"') {
        skip_string(cursor);
    } else if (json_enter(cursor, '[')) {
        while (json_next(cursor, ']'))
            skip_value(cursor, depth + 1);
    } else if (json_enter(cursor, '{')) {
        while (json_next(cursor, '}')) {
            json_take_key(cursor);
            skip_value(cursor, depth + 1);
        }
    } else {
        skip_scalar(cursor);
    }
}

struct json_view json_take(struct json_cursor *cursor)
{
    const bool is_string = peek(cursor) == '"';
    const char *start = cursor->at;
    if (is_string)
        skip_string(cursor);
    else
        skip_value(cursor, 0);
    return view_since(cursor, start);
}

bool json_take_members(struct arena *arena, struct json_cursor *cursor, json_members *members)
{
    if (!json_enter(cursor, '{')) {
        json_take(cursor);
        return false;
    }
    while (json_next(cursor, '}')) {
        const struct json_view key = json_take_key(cursor);
        vec_push(arena, members, {key, json_take(cursor)});
    }
    return !cursor->failed;
}

bool json_is_done(struct json_cursor *cursor)
{
    peek(cursor);
    return cursor->at == cursor->end && !cursor->failed;
}

json_members json_view_members(struct arena *arena, struct json_view object)
{
    struct json_cursor cursor = json_cursor_at(object);
    json_members members = {0};
    json_take_members(arena, &cursor, &members);
    return members;
}

json_views json_view_items(struct arena *arena, struct json_view array)
{
    struct json_cursor cursor = json_cursor_at(array);
    json_views items = {0};
    if (json_enter(&cursor, '['))
        while (json_next(&cursor, ']'))
            vec_push(arena, &items, json_take(&cursor));
    return items;
}

static const char *decode_fully(struct arena *arena, struct json_view string)
{
    json_t *decoded = json_loadb(string.text, string.size, JSON_DECODE_ANY, NULL);
    const char *text = decoded ? arena_strdup(arena, json_string_value(decoded)) : NULL;
    json_decref(decoded);
    return text;
}

const char *json_view_string(struct arena *arena, struct json_view string)
{
    if (string.size < 2 || *string.text != '"')
        return NULL;
    char *text = arena_strndup(arena, string.text + 1, string.size - 2), *out = strchr(text, '\\');
    if (!out)
        return text;
    // Formulas are full of backslashes; the rarer escapes are left to jansson.
    for (const char *in = out; *in; in++) {
        if (*in == '\\' && *++in != '\\' && *in != '"')
            return decode_fully(arena, string);
        *out++ = *in;
    }
    *out = '\0';
    return text;
}

static inline bool has_text(struct json_view view, const char *string, size_t length)
{
    return view.size == length + 2 && *view.text == '"' && memcmp(view.text + 1, string, length) == 0;
}

bool json_view_is(struct json_view view, const char *string)
{
    return has_text(view, string, strlen(string));
}

struct json_view json_view_get(struct json_view object, const char *key)
{
    struct json_cursor cursor = json_cursor_at(object);
    if (!json_enter(&cursor, '{'))
        return (struct json_view){0};
    while (json_next(&cursor, '}')) {
        const bool is_wanted = json_view_is(json_take_key(&cursor), key);
        const struct json_view value = json_take(&cursor);
        if (is_wanted)
            return value;
    }
    return (struct json_view){0};
}

struct json_view json_members_get(const json_members *members, const char *key)
{
    const size_t length = strlen(key);
    vec_each (member, members)
        if (has_text(member->key, key, length))
            return member->value;
    return (struct json_view){0};
}

const char *json_members_string(struct arena *arena, const json_members *members, const char *key,
                                const char *otherwise)
{
    const char *text = json_view_string(arena, json_members_get(members, key));
    return text && *text ? text : otherwise;
}
