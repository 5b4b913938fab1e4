// PMUs that write a trace or samples to a buffer. Most of them open as counters too, and then read 0.
#include "arch/vendor.h"
#include "base/text.h"

static bool owns(struct machine *machine, struct pmu *pmu)
{
    static const char names[][10] = {"arm_spe", "cpum_sf", "cs_etm", "hisi_ptt", "intel_bts", "intel_pt"};
    (void)machine;
    for (size_t i = 0; i < LENGTH(names); i++)
        if (text_starts_with(pmu->name, names[i]))
            return true;
    return false;
}

const struct vendor vendor_tracer = {.owns = owns, .counters = 1, .has_no_count = true};
