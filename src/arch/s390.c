// The CPU-measurement counter facility, where every event has a counter of its own.
#include <limits.h>

#include "arch/vendor.h"
#include "base/text.h"

static bool owns(struct machine *machine, struct pmu *pmu)
{
    (void)machine;
    return text_equal(pmu->name, "cpum_cf");
}

const struct vendor vendor_s390 = {
    .owns = owns, .counters = UINT_MAX, .ignored_filters = EXCLUDE_HOST | EXCLUDE_IDLE};
