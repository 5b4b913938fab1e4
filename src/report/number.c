#include "report/number.h"

#include <math.h>
#include <string.h>

#include "base/arena.h"
#include "base/real.h"
#include "base/text.h"

static const double powers[] = {1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9};

static char *put_digits(char *end, uint64_t value, int fewest)
{
    char digits[20];
    int count = 0;
    for (; value || count < fewest; value /= 10)
        digits[count++] = (char)('0' + value % 10);
    while (count)
        *end++ = digits[--count];
    return end;
}

struct number number_fixed(double value, int decimals)
{
    struct number number = {""};
    if (!isfinite(value))
        return number;
    if (fabs(value) >= 1e18) {
        snprintf(number.text, sizeof number.text, "%.12e", value);
        return number;
    }
    const uint64_t one = (uint64_t)powers[decimals];
    const uint64_t fraction =
        (uint64_t)real_whole_part(fabs(value - real_whole_part(value)) * powers[decimals] + 0.5);
    const uint64_t whole = (uint64_t)fabs(value) + fraction / one;
    char *end = number.text;
    if (value < 0 && (whole || fraction))
        *end++ = '-';
    end = put_digits(end, whole, 1);
    if (decimals) {
        *end++ = '.';
        put_digits(end, fraction % one, decimals);
    }
    return number;
}

int number_decimals_for(double value, int digits)
{
    int decimals = 0;
    while (value != 0 && decimals + 1 < (int)LENGTH(powers) &&
           fabs(value) * powers[decimals] < powers[digits - 1])
        decimals++;
    return decimals;
}

struct number number_exact(double value)
{
    if (!isfinite(value) || real_is_whole(value))
        return number_fixed(value, 0);
    struct number number;
    snprintf(number.text, sizeof number.text, fabs(value) < 1e11 ? "%.12g" : "%.1f", value);
    return number;
}

void number_write_json(FILE *out, double value)
{
    fputs_unlocked(isfinite(value) ? number_exact(value).text : "null", out);
}

struct number number_with_unit(double value, const char *unit)
{
    static const struct {
        const char *unit;
        double factor, step;
        const char *names[4];
    } scales[] = {
        {"ns", 1, 1000, {" ns", " us", " ms", " s"}},
        {"msec", 1e6, 1000, {" ns", " us", " ms", " s"}},
        {"bytes", 1, 1024, {" B", " KiB", " MiB", " GiB"}},
        {"/sec", 1, 1000, {" /s", " K/s", " M/s", " G/s"}},
        {"%", 1, INFINITY, {"%"}},
        {NULL, 1, 1000, {"", " K", " M", " G"}},
    };
    size_t kind = 0, step = 0;
    while (scales[kind].unit && !text_equal(scales[kind].unit, unit))
        kind++;
    // A plain count is shown whole for as long as it is short.
    const bool is_short_count = !scales[kind].unit && fabs(value) < 1e5;
    value *= scales[kind].factor;
    for (; !is_short_count && fabs(value) >= scales[kind].step && step + 1 < LENGTH(scales->names); step++)
        value /= scales[kind].step;
    struct number number;
    snprintf(number.text, sizeof number.text, fabs(value) >= 1000 ? "%.0f%s" : "%.4g%s", value,
             scales[kind].names[step]);
    return number;
}

struct number number_change(double percent)
{
    struct number number = {"0%"};
    const double size = fabs(percent);
    if (size >= 1e5)
        snprintf(number.text, sizeof number.text, "%s", percent > 0 ? "+huge" : "-huge");
    else if (size > 1e-9)
        snprintf(number.text, sizeof number.text, "%+.*f%%",
                 size >= 100    ? 0
                 : size >= 1    ? 1
                 : size >= 0.01 ? 2
                                : 4,
                 percent);
    return number;
}
