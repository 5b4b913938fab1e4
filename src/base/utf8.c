#include "base/utf8.h"

#include <string.h>

// 0 if the byte cannot start a sequence of several.
static size_t sequence_length(unsigned char lead)
{
    if (lead < 0xc0 || lead >= 0xf8)
        return 0;
    if (lead >= 0xf0)
        return 4;
    return lead >= 0xe0 ? 3 : 2;
}

int32_t utf8_decode(const char *text, size_t *length)
{
    static const int32_t smallest[] = {[2] = 0x80, [3] = 0x800, [4] = 0x10000};
    const unsigned char *bytes = (const unsigned char *)text;
    *length = 1;
    if (bytes[0] < 0x80)
        return bytes[0];
    const size_t count = sequence_length(bytes[0]);
    int32_t code = bytes[0] & 0x7f >> count;
    for (size_t i = 1; i < count; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return UTF8_INVALID;
        code = code << 6 | (bytes[i] & 0x3f);
    }
    if (!count || code < smallest[count] || code > 0x10ffff || (code >= 0xd800 && code <= 0xdfff))
        return UTF8_INVALID;
    *length = count;
    return code;
}

bool utf8_is_unsafe(int32_t code)
{
    return code < 0x20 || (code >= 0x7f && code < 0xa0) || (code >= 0x2028 && code <= 0x202e) ||
           (code >= 0x2066 && code <= 0x2069);
}

const char *utf8_repair(struct arena *arena, const char *text)
{
    static const char replacement[] = "\xef\xbf\xbd";
    char *repaired = arena_alloc(arena, strlen(text) * strlen(replacement) + 1, 1), *end = repaired;
    for (size_t length = 0; *text; text += length) {
        if (utf8_decode(text, &length) == UTF8_INVALID)
            end = stpcpy(end, replacement);
        else
            end = mempcpy(end, text, length);
    }
    return repaired;
}
