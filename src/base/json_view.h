// Walks JSON text in place, for files of megabytes of which a run needs a few entries. It builds no tree and
// decodes a string only when asked, which makes it some thirty times as fast as jansson. It checks the
// structure but says nothing of a fault: json_file.h does that.
#pragma once

#include "base/arena.h"

// A value's text, with a string's quotes. An absent value has no size.
struct json_view {
    const char *text;
    size_t size;
};

struct json_member {
    struct json_view key, value;
};

typedef VEC(struct json_member) json_members;

// After a fault every function finds nothing more.
struct json_cursor {
    const char *at, *end;
    bool is_first, failed;
};

struct json_cursor json_cursor_at(struct json_view view);

// Steps into the next value, if it opens with that bracket.
bool json_enter(struct json_cursor *cursor, char opener);

// Steps to the next item of the array or object that `closer` ends; false once it has left that.
bool json_next(struct json_cursor *cursor, char closer);

struct json_view json_take_key(struct json_cursor *cursor);
struct json_view json_take(struct json_cursor *cursor);

// Appends the members of the next value. False, with the value taken, if it is no object.
bool json_take_members(struct arena *arena, struct json_cursor *cursor, json_members *members);

// Whether the text was sound, and only white space is left.
bool json_is_done(struct json_cursor *cursor);

// These give nothing for a value of another type.
json_members json_view_members(struct arena *arena, struct json_view object);
typedef VEC(struct json_view) json_views;
json_views json_view_items(struct arena *arena, struct json_view array);
const char *json_view_string(struct arena *arena, struct json_view string);

// The value under a key, reading no further into the object than that.
struct json_view json_view_get(struct json_view object, const char *key);

// Whether it is that string, written without escapes.
bool json_view_is(struct json_view view, const char *string);

// The first value under a key.
struct json_view json_members_get(const json_members *members, const char *key);

// The string under a key; `otherwise` if that is absent, empty or no string.
const char *json_members_string(struct arena *arena, const json_members *members, const char *key,
                                const char *otherwise);
