#include <math.h>

#include "base/quantity.h"
#include "fuzz.h"

static void fuzz(struct arena *arena, const char *text, size_t size, struct error *error)
{
    (void)arena;
    const char *const units[] = {"", "ns", "msec", "bytes", "/sec", "MiB", text + size / 2};
    struct quantity quantity;
    if (!quantity_parse(text, &quantity, error))
        return;
    for (size_t i = 0; i < LENGTH(units); i++) {
        double value = 0;
        if (!quantity_convert(quantity, units[i], &value, error))
            continue;
        if (!isfinite(value) || (!quantity.unit && value != (double)quantity.number))
            abort();
    }
}
