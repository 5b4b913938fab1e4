#include "report/readable.h"

#include <math.h>
#include <stdio.h>

struct number readable_value(double value, enum dimension dimension)
{
    static const struct scale {
        double factor, step;
        char suffixes[4][8];
    } scales[] = {
        [DIMENSION_NUMBER] = {1, 1000, {"", " K", " M", " G"}},
        [DIMENSION_NANOSECONDS] = {1, 1000, {" ns", " us", " ms", " s"}},
        [DIMENSION_MILLISECONDS] = {1e6, 1000, {" ns", " us", " ms", " s"}},
        [DIMENSION_BYTES] = {1, 1024, {" B", " KiB", " MiB", " GiB"}},
        [DIMENSION_PER_SECOND] = {1, 1000, {" /s", " K/s", " M/s", " G/s"}},
        [DIMENSION_PERCENT] = {1, INFINITY, {"%"}},
    };
    assert(dimension < LENGTH(scales));
    const struct scale *scale = &scales[dimension];
    // A plain count is shown whole for as long as it is short.
    const bool is_short_count = dimension == DIMENSION_NUMBER && fabs(value) < 1e5;
    size_t step = 0;
    value *= scale->factor;
    for (; !is_short_count && fabs(value) >= scale->step && step + 1 < LENGTH(scale->suffixes); step++)
        value /= scale->step;
    struct number number;
    snprintf(number.text, sizeof number.text, fabs(value) >= 1000 ? "%.0f%s" : "%.4g%s", value,
             scale->suffixes[step]);
    return number;
}

static int decimals_of_change(double size)
{
    if (size >= 100)
        return 0;
    if (size >= 1)
        return 1;
    return size >= 0.01 ? 2 : 4;
}

// In percent. From here on a factor has three digits, as many as a smaller change shows.
enum { LARGE_CHANGE = 9900 };

struct number readable_change(double percent)
{
    struct number number = {"0%"};
    const double size = fabs(percent);
    const double factor = 1 + percent / 100;
    if (isinf(percent))
        snprintf(number.text, sizeof number.text, "%s", percent > 0 ? "+inf" : "-inf");
    else if (percent >= LARGE_CHANGE)
        snprintf(number.text, sizeof number.text, factor < 1e9 ? "x%.0f" : "x%.2g", factor);
    else if (size >= 1e9)
        snprintf(number.text, sizeof number.text, "%+.2g%%", percent);
    else if (size > 1e-9)
        snprintf(number.text, sizeof number.text, "%+.*f%%", decimals_of_change(size), percent);
    return number;
}
