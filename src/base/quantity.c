#include "base/quantity.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"

enum kind { KIND_COUNT, KIND_TIME, KIND_SIZE, KIND_RATE };

struct unit_name {
    char spellings[48]; // between spaces
    enum kind kind;
    double size; // in the kind's smallest unit
};

static const struct unit_name units[] = {
    {"k", KIND_COUNT, 1e3},
    {"M", KIND_COUNT, 1e6},
    {"g", KIND_COUNT, 1e9},
    {"t", KIND_COUNT, 1e12},
    {"ns nsec nanosecond nanoseconds", KIND_TIME, 1},
    {"us \u00b5s \u03bcs usec microsecond microseconds", KIND_TIME, 1e3},
    {"ms msec millisecond milliseconds", KIND_TIME, 1e6},
    {"s sec secs second seconds", KIND_TIME, 1e9},
    {"m min mins minute minutes", KIND_TIME, 60e9},
    {"h hr hour hours", KIND_TIME, 3600e9},
    {"b byte bytes", KIND_SIZE, 1},
    {"kb", KIND_SIZE, 1e3},
    {"mb", KIND_SIZE, 1e6},
    {"gb", KIND_SIZE, 1e9},
    {"tb", KIND_SIZE, 1e12},
    {"kib ki", KIND_SIZE, 0x1p10},
    {"mib mi", KIND_SIZE, 0x1p20},
    {"gib gi", KIND_SIZE, 0x1p30},
    {"tib ti", KIND_SIZE, 0x1p40},
    {"/s /sec", KIND_RATE, 1},
    {"k/s k/sec", KIND_RATE, 1e3},
    {"m/s m/sec", KIND_RATE, 1e6},
    {"g/s g/sec", KIND_RATE, 1e9},
};

static const struct {
    char noun[8], examples[48];
} kinds[] = {
    [KIND_COUNT] = {"count", "K, M, G or T"},
    [KIND_TIME] = {"time", "ns, us, ms, s, min or h"},
    [KIND_SIZE] = {"size", "B, kB, MB, GB, or KiB, MiB, GiB"},
    [KIND_RATE] = {"rate", "K/s, M/s or G/s"},
};

static bool is_spelled(const struct unit_name *unit, const char *word, size_t length)
{
    // A lone m is a minute, and a lone M a million.
    const bool minds_case = length == 1 && strchr("mM", *word);
    for (const char *at = unit->spellings; *at; at += strspn(at, " ")) {
        const size_t own_length = strcspn(at, " ");
        if (own_length == length && (minds_case ? *at == *word : strncasecmp(at, word, length) == 0))
            return true;
        at += own_length;
    }
    return false;
}

static const struct unit_name *find_unit(const char *word, size_t length)
{
    for (size_t i = 0; i < LENGTH(units); i++)
        if (is_spelled(&units[i], word, length))
            return &units[i];
    return NULL;
}

// Text that was pasted may have a no-break space before its unit.
static const char *skip_space(const char *text)
{
    static const char spaces[][4] = {"\u00a0", "\u202f"};
    for (size_t i = 0; i < LENGTH(spaces); i++)
        if (text_starts_with(text, spaces[i]))
            text += strlen(spaces[i]);
    return text + strspn(text, WHITESPACE);
}

static bool refuse_unit(const char *word, struct error *error)
{
    if (*word && strchr(",_'0123456789", *word)) {
        error_set(error, "its digits are not one number");
        return remedy(error, "write a point before a fraction, and nothing between thousands: 1.5, 1500");
    }
    error_set(error, "'%.20s' is not a unit", word);
    return remedy(error, "a time takes one of %s; a size %s; a count %s", kinds[KIND_TIME].examples,
                  kinds[KIND_SIZE].examples, kinds[KIND_COUNT].examples);
}

bool quantity_parse(const char *text, struct quantity *quantity, struct error *error)
{
    char *end = NULL;
    *quantity = (struct quantity){.number = strtold(text, &end)};
    if (end == text || !isfinite((double)quantity->number))
        return fail(error, "it does not start with a number");
    const char *word = skip_space(end);
    const size_t length = strcspn(word, WHITESPACE);
    if (!*word)
        return true;
    quantity->unit = find_unit(word, length);
    if (!quantity->unit || *skip_space(word + length))
        return refuse_unit(word, error);
    return true;
}

static bool refuse_kind(const struct unit_name *typed, enum kind wanted, struct error *error)
{
    if (typed->kind == KIND_COUNT && wanted == KIND_SIZE)
        error_set(error, "a size with a bare prefix could be in powers of 1000 or of 1024");
    else if (typed == find_unit("M", 1) && wanted == KIND_TIME)
        error_set(error, "M could be minutes, milliseconds or millions");
    else if (typed == find_unit("m", 1) && wanted == KIND_COUNT)
        error_set(error, "m could be millions, thousandths or minutes");
    else
        error_set(error, "a %s is wanted, not a %s", kinds[wanted].noun, kinds[typed->kind].noun);
    return remedy(error, "a %s takes %s", kinds[wanted].noun, kinds[wanted].examples);
}

bool quantity_convert(struct quantity quantity, const char *unit, double *value, struct error *error)
{
    static const struct unit_name plain_count = {"", KIND_COUNT, 1};
    const struct unit_name *typed = quantity.unit;
    *value = (double)quantity.number;
    if (!typed)
        return true;
    const bool is_count = !*unit || text_starts_with(unit, "per ");
    const struct unit_name *wanted = is_count ? &plain_count : find_unit(unit, strlen(unit));
    // Such a unit may have a prefix of its own, as GHz has.
    if (!wanted) {
        error_set(error, "nothing converts to its unit, '%.40s'", unit);
        return remedy(error, "write a plain number");
    }
    if (typed->kind != wanted->kind && (typed->kind != KIND_COUNT || wanted->kind != KIND_RATE))
        return refuse_kind(typed, wanted->kind, error);
    *value = (double)(quantity.number * typed->size / wanted->size);
    if (!isfinite(*value))
        return fail(error, "it is too large");
    return true;
}
