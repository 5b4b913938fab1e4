#include "base/number.h"

#include <assert.h>
#include <math.h>
#include <stdio.h>

#include "base/arena.h"
#include "base/real.h"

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
    assert(decimals >= 0 && decimals < (int)LENGTH(powers));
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

struct number number_lossless(double value)
{
    if (!isfinite(value) || (real_is_whole(value) && fabs(value) < 0x1p53))
        return number_fixed(value, 0);
    struct number number;
    snprintf(number.text, sizeof number.text, "%.17g", value);
    return number;
}
