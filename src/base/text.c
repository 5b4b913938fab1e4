#include "base/text.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

bool text_equal(const char *a, const char *b)
{
    return a == b || (a && b && strcmp(a, b) == 0);
}

bool text_starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

bool text_ends_with(const char *text, const char *suffix)
{
    const size_t length = strlen(text), suffix_length = strlen(suffix);
    return length >= suffix_length && strcmp(text + length - suffix_length, suffix) == 0;
}

const char *text_basename(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

const char *text_skip_bom(const char *text)
{
    return text_starts_with(text, "\xEF\xBB\xBF") ? text + 3 : text;
}

char *text_lower(struct arena *arena, const char *text)
{
    char *lower = arena_strdup(arena, text);
    for (char *at = lower; *at; at++)
        *at = (char)tolower((unsigned char)*at);
    return lower;
}

char *text_trim(struct arena *arena, const char *text, size_t length)
{
    for (; length && isspace((unsigned char)*text); length--)
        text++;
    while (length && isspace((unsigned char)text[length - 1]))
        length--;
    return arena_strndup(arena, text, length);
}

string_vec text_split(struct arena *arena, const char *text, const char *separators)
{
    string_vec pieces = {0};
    for (;; text++) {
        const size_t length = strcspn(text, separators);
        vec_push(arena, &pieces, text_trim(arena, text, length));
        text += length;
        if (!*text)
            return pieces;
    }
}

char *text_join(struct arena *arena, const string_vec *items, const char *separator, size_t limit)
{
    enum { TAIL_BYTES = 40 };
    const size_t shown = MIN(items->count, limit);
    size_t size = TAIL_BYTES;
    for (size_t i = 0; i < shown; i++)
        size += strlen(items->items[i]) + strlen(separator);
    char *joined = arena_alloc(arena, size, 1), *end = joined;
    for (size_t i = 0; i < shown; i++)
        end = stpcpy(stpcpy(end, i ? separator : ""), items->items[i]);
    if (shown < items->count)
        snprintf(end, TAIL_BYTES, " and %zu more", items->count - shown);
    return joined;
}

bool text_to_u64(const char *text, uint64_t *value)
{
    if (!isdigit((unsigned char)text[0]))
        return false;
    char *end = NULL;
    errno = 0;
    *value = strtoull(text, &end, text[0] == '0' && tolower((unsigned char)text[1]) == 'x' ? 16 : 10);
    return errno == 0 && *end == '\0';
}

bool text_to_double(const char *text, double *value)
{
    char *end = NULL;
    *value = strtod(text, &end);
    return end != text && *end == '\0' && isfinite(*value);
}

int text_compare(const void *a, const void *b)
{
    return strverscmp(*(const char *const *)a, *(const char *const *)b);
}

enum { NEAREST_MAX_LENGTH = 127 };

// Levenshtein distance, ignoring case.
static size_t edit_distance(const char *a, const char *b, size_t b_length)
{
    size_t row[NEAREST_MAX_LENGTH + 1];
    for (size_t j = 0; j <= b_length; j++)
        row[j] = j;
    for (; *a; a++) {
        size_t diagonal = row[0]++;
        for (size_t j = 1; j <= b_length; j++) {
            const size_t replace =
                diagonal + (tolower((unsigned char)*a) != tolower((unsigned char)b[j - 1]));
            diagonal = row[j];
            const size_t insert_or_delete = MIN(row[j], row[j - 1]) + 1;
            row[j] = MIN(replace, insert_or_delete);
        }
    }
    return row[b_length];
}

void nearest_offer(struct nearest *nearest, const char *candidate)
{
    const size_t typed_length = strlen(nearest->typed), length = strlen(candidate);
    const size_t allowed = (typed_length + 2) / 3;
    if (length > NEAREST_MAX_LENGTH || MAX(length, typed_length) - MIN(length, typed_length) > allowed)
        return;
    const size_t distance = edit_distance(nearest->typed, candidate, length);
    if (distance <= allowed && (!nearest->best || distance < nearest->distance)) {
        nearest->best = candidate;
        nearest->distance = distance;
    }
}

char **text_copy_words(char *const *words)
{
    size_t count = 0, bytes = 0;
    for (; words[count]; count++)
        bytes += strlen(words[count]) + 1;
    char **copy = calloc(1, (count + 1) * sizeof *copy + bytes);
    if (!copy)
        arena_out_of_memory();
    for (size_t i = 0; i < count; i++) {
        copy[i] = i ? strchr(copy[i - 1], '\0') + 1 : (char *)(copy + count + 1);
        stpcpy(copy[i], words[i]);
    }
    return copy;
}
