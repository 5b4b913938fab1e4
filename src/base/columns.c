#include "base/columns.h"

#include <locale.h>
#include <stdlib.h>
#include <sys/param.h>
#include <wchar.h>

#include "base/utf8.h"

// The locale takes time to load, so only a text that is not ASCII pays for it, once.
static int columns_of_code(int32_t code)
{
    static locale_t utf8;
    if (!utf8)
        utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
    const locale_t before = uselocale(utf8);
    const int columns = wcwidth((wchar_t)code);
    uselocale(before);
    return columns;
}

int columns_at(const char *text, size_t *length)
{
    const int32_t code = utf8_decode(text, length);
    if (utf8_is_unsafe(code))
        return -1;
    return *length == 1 ? 1 : columns_of_code(code);
}

static size_t columns_taken(const char *text, size_t *length)
{
    return (size_t)abs(columns_at(text, length));
}

size_t columns_of(const char *text)
{
    size_t width = 0;
    for (size_t length = 0; *text; text += length)
        width += columns_taken(text, &length);
    return width;
}

int columns_padding(const char *text, int width)
{
    return MAX(width - (int)columns_of(text), 0);
}

const char *columns_head(struct arena *arena, const char *text, size_t width)
{
    const char *end = text;
    for (size_t length = 0; *end; end += length) {
        const size_t next = columns_taken(end, &length);
        if (next > width)
            break;
        width -= next;
    }
    return arena_strndup(arena, text, (size_t)(end - text));
}

const char *columns_tail(const char *text, size_t width)
{
    size_t left = columns_of(text);
    if (left <= width)
        return text;
    for (size_t length = 0; *text; text += length) {
        const size_t next = columns_taken(text, &length);
        if (left <= width && next) // an accent goes with the letter before it
            break;
        left -= next;
    }
    return text;
}

// The end gets the larger half, because that is where a thread has its id and a cgroup its own name.
const char *columns_shorten(struct arena *arena, const char *text, size_t width, const char *gap)
{
    if (columns_of(text) <= width)
        return text;
    if (width <= columns_of(gap))
        return columns_head(arena, text, width);
    const size_t kept = width - columns_of(gap);
    return arena_printf(arena, "%s%s%s", columns_head(arena, text, kept / 2), gap,
                        columns_tail(text, kept - kept / 2));
}
