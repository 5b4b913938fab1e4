// Moves the members of a JSON object to or from C fields. Each call names a key and points at its field: a
// codec that writes puts the field out, and one that reads fills it in. So one list of calls describes a
// stored form in both directions, and the two cannot drift apart.
//
// Reading does not stop at a bad member: its field gets a harmless value, and the first such key is
// remembered. An "optional" member is left out when it has its default, and has its default when it is
// missing.
#pragma once

#include <jansson.h>

#include "base/json_writer.h"
#include "result/result.h"

struct codec {
    struct json_writer *writer; // NULL when reading

    // For reading.
    struct arena *arena;
    const json_t *object;
    const char **damaged; // gets the path of the first bad member, such as "rows[3].status"
    const struct codec *parent;
    const char *key; // in the parent
    size_t index;    // in the array of that key, or NO_INDEX
};

// When reading, whether the object has that member.
bool codec_has(const struct codec *codec, const char *key);
void codec_reject(const struct codec *codec, const char *key);

// A member that is an object. One that is missing reads as empty.
struct codec codec_enter(const struct codec *codec, const char *key);
void codec_leave(const struct codec *inner);

// A member that is an array of objects. `count` is their number: given for writing, and set by reading.
void codec_begin_array(const struct codec *codec, const char *key, size_t *count);
struct codec codec_enter_item(const struct codec *codec, const char *key, size_t index);
void codec_end_array(const struct codec *codec);

// All of that, for a vector whose items `code_item` moves in both directions. Returns the items.
void *codec_items(const struct codec *codec, const char *key, void *items, size_t *count, size_t item_size,
                  void (*code_item)(const struct codec *codec, void *item));
#define codec_vec(codec, key, vec, code_item)                                                                \
    ((vec)->items = codec_items(codec, key, (vec)->items, &(vec)->count, sizeof *(vec)->items, code_item))

void codec_string(const struct codec *codec, const char *key, const char **field);
void codec_string_or_null(const struct codec *codec, const char *key, const char **field);
void codec_optional_string(const struct codec *codec, const char *key, const char **field, const char *usual);
void codec_strings(const struct codec *codec, const char *key, string_vec *field);
void codec_labels(const struct codec *codec, const char *key, label_vec *field);

// Rounded to twelve digits, with null for NAN.
void codec_number(const struct codec *codec, const char *key, double *field);
void codec_numbers(const struct codec *codec, const char *key, double_vec *field);

// All the digits of a field that codec_number has already moved, if it lost some. They are ignored where they
// do not round to that number, so an edit of the number itself stands.
void codec_all_digits(const struct codec *codec, const char *key, double *field);

// Not rounded.
void codec_optional_number(const struct codec *codec, const char *key, double *field, double usual);

void codec_count(const struct codec *codec, const char *key, uint64_t *field);
void codec_optional_small_count(const struct codec *codec, const char *key, unsigned *field);
void codec_optional_flag(const struct codec *codec, const char *key, bool *field, bool usual);

// As RFC 3339, with null for 0. It is written in UTC, and read in any zone.
void codec_time(const struct codec *codec, const char *key, int64_t *field);
void codec_optional_exact_time(const struct codec *codec, const char *key, int64_t *microseconds);

// An enum, by its name. An optional one's default is its value 0.
void codec_name(const struct codec *codec, const char *key, unsigned *field, const enum_name *names,
                size_t count, bool is_optional);
#define codec_enum(codec, key, field, names) codec_name(codec, key, field, names, LENGTH(names), false)
#define codec_optional_enum(codec, key, field, names)                                                        \
    codec_name(codec, key, field, names, LENGTH(names), true)
