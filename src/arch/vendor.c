#include "arch/vendor.h"

// Those known by a PMU's name come first, which spares reading the CPU's identity.
static const struct vendor *const vendors[] = {
    &vendor_tracer,    &vendor_amd_ibs, &vendor_s390,  &vendor_arm,
    &vendor_hisilicon, &vendor_power,   &vendor_intel, &vendor_amd,
};

const struct vendor *vendor_of(struct machine *machine, struct pmu *pmu)
{
    static const struct vendor unknown = {.counters = 4, .ignored_filters = EXCLUDE_IDLE};
    for (size_t i = 0; pmu && i < LENGTH(vendors); i++)
        if (vendors[i]->owns(machine, pmu))
            return vendors[i];
    return &unknown;
}
