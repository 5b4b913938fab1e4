#include "machine/format.h"

#include <assert.h>
#include <ctype.h>
#include <stdlib.h>

#include "base/text.h"

static bool parse_bit(const char **at, unsigned *bit)
{
    char *end = NULL;
    const unsigned long number = strtoul(*at, &end, 10);
    if (!isdigit((unsigned char)**at) || number > 63)
        return false;
    *bit = (unsigned)number;
    *at = end;
    return true;
}

bool format_parse(const char *text, struct format *format)
{
    if (!text_starts_with(text, "config"))
        return false;
    const char *at = text + sizeof "config" - 1;
    *format = (struct format){0};
    if (*at >= '1' && *at < '0' + CONFIG_WORDS)
        format->word = (unsigned)(*at++ - '0');
    for (char separator = ':'; *at == separator; separator = ',') {
        at++;
        unsigned low = 0;
        if (!parse_bit(&at, &low))
            return false;
        unsigned high = low;
        if (*at == '-') {
            at++;
            if (!parse_bit(&at, &high) || high < low)
                return false;
        }
        format->mask |= UINT64_MAX >> (63 - high) & UINT64_MAX << low;
    }
    return format->mask && *at == '\0';
}

uint64_t format_max(struct format format)
{
    assert(format.mask);
    return UINT64_MAX >> (64 - __builtin_popcountll(format.mask));
}

void format_store(struct format format, uint64_t value, uint64_t *config)
{
    config[format.word] &= ~format.mask;
    for (uint64_t left = format.mask; left; left &= left - 1, value >>= 1)
        config[format.word] |= (value & 1) << __builtin_ctzll(left);
}

uint64_t format_load(struct format format, const uint64_t *config)
{
    uint64_t value = 0;
    unsigned position = 0;
    for (uint64_t left = format.mask; left; left &= left - 1)
        value |= (config[format.word] >> __builtin_ctzll(left) & 1) << position++;
    return value;
}
