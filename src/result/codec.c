#include "result/codec.h"

#include <ctype.h>
#include <limits.h>
#include <math.h>
#include <string.h>
#include <time.h>

#include "base/clock.h"
#include "base/number.h"
#include "base/real.h"
#include "base/text.h"

// Squares of larger numbers, which the statistics take, could overflow.
static const double number_max = 1e100;

#define TIME_FORMAT "%Y-%m-%dT%H:%M:%SZ"

static const json_t *member(const struct codec *codec, const char *key)
{
    return json_object_get(codec->object, key);
}

bool codec_has(const struct codec *codec, const char *key)
{
    return member(codec, key) != NULL;
}

void codec_reject(const struct codec *codec, const char *key)
{
    if (codec->writer || *codec->damaged)
        return;
    const char *path = key;
    for (const struct codec *level = codec; level->parent; level = level->parent) {
        if (level->index == NO_INDEX)
            path = arena_printf(codec->arena, "%s.%s", level->key, path);
        else
            path = arena_printf(codec->arena, "%s[%zu].%s", level->key, level->index, path);
    }
    *codec->damaged = path;
}

static struct codec inner_codec(const struct codec *codec, const json_t *object, const char *key,
                                size_t index)
{
    return (struct codec){codec->writer, codec->arena, object, codec->damaged, codec, key, index};
}

struct codec codec_enter(const struct codec *codec, const char *key)
{
    const json_t *object = member(codec, key);
    if (codec->writer)
        json_open(codec->writer, key, '{');
    else if (object && !json_is_object(object))
        codec_reject(codec, key);
    return inner_codec(codec, object, key, NO_INDEX);
}

void codec_leave(const struct codec *inner)
{
    if (inner->writer)
        json_close(inner->writer, '}');
}

void codec_begin_array(const struct codec *codec, const char *key, size_t *count)
{
    if (codec->writer) {
        json_open(codec->writer, key, '[');
        return;
    }
    if (!json_is_array(member(codec, key)))
        codec_reject(codec, key);
    *count = json_array_size(member(codec, key));
}

struct codec codec_enter_item(const struct codec *codec, const char *key, size_t index)
{
    if (codec->writer)
        json_open(codec->writer, NULL, '{');
    return inner_codec(codec, json_array_get(member(codec, key), index), key, index);
}

void codec_end_array(const struct codec *codec)
{
    if (codec->writer)
        json_close(codec->writer, ']');
}

void *codec_items(const struct codec *codec, const char *key, void *items, size_t *count, size_t item_size,
                  void (*code_item)(const struct codec *codec, void *item))
{
    codec_begin_array(codec, key, count);
    if (!codec->writer)
        items = arena_alloc(codec->arena, *count, item_size);
    for (size_t i = 0; i < *count; i++) {
        const struct codec item = codec_enter_item(codec, key, i);
        code_item(&item, (char *)items + i * item_size);
        codec_leave(&item);
    }
    codec_end_array(codec);
    return items;
}

static const char *read_string(const struct codec *codec, const json_t *value, const char *key)
{
    if (json_is_string(value))
        return arena_strdup(codec->arena, json_string_value(value));
    codec_reject(codec, key);
    return "";
}

void codec_string(const struct codec *codec, const char *key, const char **field)
{
    if (codec->writer)
        json_put_string(codec->writer, key, *field);
    else
        *field = read_string(codec, member(codec, key), key);
}

void codec_string_or_null(const struct codec *codec, const char *key, const char **field)
{
    if (codec->writer || (codec_has(codec, key) && !json_is_null(member(codec, key))))
        codec_string(codec, key, field);
    else
        *field = NULL;
}

void codec_optional_string(const struct codec *codec, const char *key, const char **field, const char *usual)
{
    if (codec->writer ? !text_equal(*field, usual) : codec_has(codec, key))
        codec_string(codec, key, field);
    else
        *field = usual;
}

void codec_strings(const struct codec *codec, const char *key, string_vec *field)
{
    if (codec->writer) {
        json_put_strings(codec->writer, key, field);
        return;
    }
    size_t count = 0;
    codec_begin_array(codec, key, &count);
    for (size_t i = 0; i < count; i++)
        vec_push(codec->arena, field, read_string(codec, json_array_get(member(codec, key), i), key));
}

void codec_labels(const struct codec *codec, const char *key, label_vec *field)
{
    const struct codec labels = codec_enter(codec, key);
    json_t *object = (json_t *)labels.object; // jansson's iterators take no const
    for (void *at = json_object_iter(object); at; at = json_object_iter_next(object, at))
        vec_push(codec->arena, field, {.key = arena_strdup(codec->arena, json_object_iter_key(at))});
    vec_each (label, field) {
        struct label copy = *label;
        codec_string(&labels, label->key, codec->writer ? &copy.value : &label->value);
    }
    codec_leave(&labels);
}

static double read_number(const struct codec *codec, const json_t *value, const char *key)
{
    if (json_is_number(value) && fabs(json_number_value(value)) < number_max)
        return json_number_value(value);
    if (!json_is_null(value))
        codec_reject(codec, key);
    return NAN;
}

void codec_number(const struct codec *codec, const char *key, double *field)
{
    if (codec->writer)
        json_put_number(codec->writer, key, *field);
    else
        *field = read_number(codec, member(codec, key), key);
}

static double rounded(double value)
{
    // Counts are the usual case, and need no printing and parsing.
    if (real_is_whole(value) && fabs(value) < 0x1p53)
        return value;
    return strtod(number_exact(value).text, NULL);
}

void codec_numbers(const struct codec *codec, const char *key, double_vec *field)
{
    codec_begin_array(codec, key, &field->count);
    if (codec->writer) {
        // A large one may round to "….0". Rounding it first gives the text that it has once it is read back.
        vec_each (number, field)
            json_put_number(codec->writer, NULL,
                            isfinite(*number) && fabs(*number) >= 1e11 ? rounded(*number) : *number);
    } else {
        const json_t *array = member(codec, key);
        field->items = arena_array(codec->arena, double, field->count);
        for (size_t i = 0; i < field->count; i++)
            field->items[i] = read_number(codec, json_array_get(array, i), key);
    }
    codec_end_array(codec);
}

void codec_all_digits(const struct codec *codec, const char *key, double *field)
{
    if (codec->writer) {
        if (isfinite(*field) && rounded(*field) != *field)
            json_put_lossless(codec->writer, key, *field);
    } else if (codec_has(codec, key)) {
        const double whole = read_number(codec, member(codec, key), key);
        if (!isnan(whole) && rounded(whole) == *field)
            *field = whole;
    }
}

void codec_optional_number(const struct codec *codec, const char *key, double *field, double usual)
{
    if (!codec->writer)
        *field = codec_has(codec, key) ? read_number(codec, member(codec, key), key) : usual;
    else if (*field != usual && !(isnan(*field) && isnan(usual)))
        json_put_lossless(codec->writer, key, *field);
}

void codec_count(const struct codec *codec, const char *key, uint64_t *field)
{
    double number = (double)*field;
    codec_number(codec, key, &number);
    if (number >= 0 && number < 0x1p63 && real_is_whole(number))
        *field = (uint64_t)number;
    else
        codec_reject(codec, key);
}

void codec_optional_small_count(const struct codec *codec, const char *key, unsigned *field)
{
    uint64_t count = *field;
    if (codec->writer ? count > 0 : codec_has(codec, key))
        codec_count(codec, key, &count);
    if (count > UCHAR_MAX)
        codec_reject(codec, key);
    *field = (unsigned)count;
}

void codec_optional_flag(const struct codec *codec, const char *key, bool *field, bool usual)
{
    if (codec->writer) {
        if (*field != usual)
            json_put_bool(codec->writer, key, *field);
        return;
    }
    const json_t *value = member(codec, key);
    if (value && !json_is_boolean(value))
        codec_reject(codec, key);
    *field = value ? json_is_true(value) : usual;
}

static struct number time_text(time_t time)
{
    struct number text = {""};
    struct tm fields;
    if (gmtime_r(&time, &fields))
        strftime(text.text, sizeof text.text, TIME_FORMAT, &fields);
    return text;
}

// RFC 3339. A fraction of a second is dropped.
static bool parse_time(const char *text, int64_t *seconds)
{
    const int64_t year_0 = -62167219200, year_10000 = 253402300800;
    struct tm fields = {0}, zone = {0};
    const char *rest = strptime(text, "%Y-%m-%d", &fields);
    if (!rest || !*rest || !strchr("Tt ", *rest))
        return false;
    rest = strptime(rest + 1, "%H:%M:%S", &fields);
    if (!rest)
        return false;
    const size_t decimals = *rest == '.' ? strspn(rest + 1, "0123456789") : 0;
    if (decimals)
        rest += 1 + decimals;
    rest = text_equal(rest, "z") ? "" : strptime(rest, "%z", &zone);
    if (!rest || *rest)
        return false;
    // timegm moves the 31st of February to another day. It would move a leap second too.
    const int day = fields.tm_mday, second = fields.tm_sec;
    fields.tm_sec = 0;
    *seconds = timegm(&fields) + second - zone.tm_gmtoff;
    return fields.tm_mday == day && *seconds >= year_0 && *seconds < year_10000;
}

void codec_time(const struct codec *codec, const char *key, int64_t *field)
{
    if (codec->writer) {
        json_put_string(codec->writer, key, *field ? time_text(*field).text : NULL);
        return;
    }
    const char *text = NULL;
    codec_string_or_null(codec, key, &text);
    *field = 0;
    if (text && !parse_time(text, field))
        codec_reject(codec, key);
}

// Of a valid time.
static int64_t microseconds_in(const char *text)
{
    const char *point = strchr(text, '.');
    int64_t microseconds = 0, worth = US_PER_SECOND;
    for (size_t i = 1; point && isdigit((unsigned char)point[i]); i++) {
        worth /= 10;
        microseconds += (point[i] - '0') * worth;
    }
    return microseconds;
}

void codec_optional_exact_time(const struct codec *codec, const char *key, int64_t *microseconds)
{
    if (codec->writer && *microseconds > 0) {
        struct number time = time_text(*microseconds / US_PER_SECOND);
        snprintf(time.text + strcspn(time.text, "Z"), sizeof ".000000Z", ".%06uZ",
                 (unsigned)((uint64_t)*microseconds % US_PER_SECOND));
        json_put_string(codec->writer, key, time.text);
    } else if (!codec->writer) {
        int64_t seconds = 0;
        codec_time(codec, key, &seconds);
        const char *text = json_string_value(member(codec, key));
        *microseconds = text && seconds > 0 ? seconds * US_PER_SECOND + microseconds_in(text) : 0;
    }
}

void codec_name(const struct codec *codec, const char *key, unsigned *field, const enum_name *names,
                size_t count, bool is_optional)
{
    assert(*field < count);
    if (codec->writer) {
        if (*field || !is_optional)
            json_put_string(codec->writer, key, names[*field]);
        return;
    }
    const json_t *value = member(codec, key);
    for (unsigned i = 0; i < count; i++) {
        if (text_equal(json_string_value(value), names[i])) {
            *field = i;
            return;
        }
    }
    if (value || !is_optional)
        codec_reject(codec, key);
}
