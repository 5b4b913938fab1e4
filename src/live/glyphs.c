#include "live/glyphs.h"

#include <math.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>

#include "base/columns.h"
#include "base/utf8.h"

// Terminals disagree about characters that have no width, but for one accent on a letter.
static bool is_accent(const char *text)
{
    size_t length = 0;
    const int32_t code = utf8_decode(text, &length);
    return code < 0x2000 || (code >= 0x3099 && code <= 0x309a);
}

const char *glyphs_escape(struct arena *arena, const char *text, bool unicode)
{
    char *escaped = arena_alloc(arena, strlen(text) + 1, strlen("\\x00")), *end = escaped;
    bool has_base = false;
    for (size_t length = 0; *text; text += length) {
        const int width = columns_at(text, &length);
        const bool is_kept =
            (unicode || length == 1) && (width > 0 || (!width && has_base && is_accent(text)));
        for (size_t i = 0; i < length && !is_kept; i++)
            end += snprintf(end, sizeof "\\x00", "\\x%02x", (unsigned char)text[i]);
        if (is_kept)
            end = mempcpy(end, text, length);
        has_base = is_kept;
    }
    return escaped;
}

static int decimals_for(double size)
{
    if (size >= 99.95)
        return 0;
    return size >= 9.995 ? 1 : 2;
}

static struct number compact(const char *mark, double value)
{
    static const char prefixes[][2] = {"", "K", "M", "G", "T", "P", "E"};
    struct number number;
    size_t step = 0;
    for (; fabs(value) >= 999.5 && step + 1 < LENGTH(prefixes); step++)
        value /= 1000;
    const struct number fixed = number_fixed(value, value == 0 ? 0 : decimals_for(fabs(value)));
    const char *digits = fixed.text;
    if (fabs(value) >= 999.5)
        digits = value > 0 ? ">999" : "<-1";
    else if (value != 0 && fabs(value) < 0.005)
        digits = value > 0 ? "<0.01" : ">-0.01";
    snprintf(number.text, sizeof number.text, "%s%.8s%s", mark, digits, prefixes[step]);
    return number;
}

struct number glyphs_number(const struct board_cell *cell)
{
    if (!cell->is_present)
        return (struct number){""};
    if (cell->status == STATUS_NOT_SUPPORTED)
        return (struct number){"n/a"};
    if (cell->status == STATUS_DENIED)
        return (struct number){"denied"};
    if (isnan(cell->value))
        return (struct number){"-"};
    return compact(cell->status == STATUS_SCALED ? "~" : "", cell->value);
}

const char *glyphs_sparkline(struct arena *arena, const struct board_cell *cell, size_t age, size_t width,
                             double high, bool unicode)
{
    enum { TOP = 7 };
    static const char marks[][TOP + 1][4] = {{"_", ".", ":", "-", "=", "+", "*", "#"},
                                             {"_", "▁", "▂", "▃", "▄", "▅", "▆", "▇"}};
    char *line = arena_alloc(arena, width + 1, sizeof **marks), *end = line;
    for (size_t before = width; before--;) {
        const double value = before < age ? board_cell_before(cell, before) : NAN;
        const double level = value > 0 ? MIN(1 + value / high * TOP, TOP) : 0;
        end = stpcpy(end, isnan(value) ? " " : marks[unicode][(size_t)level]);
    }
    return line;
}
