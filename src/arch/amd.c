#include "arch/vendor.h"
#include "base/text.h"
#include "machine/identity.h"

static const struct vendor_generic generics[] = {
    {"cycles", "cpu-cycles", 0x76},
    {"instructions", "instructions", 0xc0},
    {0},
};

static bool owns(struct machine *machine, struct pmu *pmu)
{
    return pmu->kind == PMU_CORE &&
           (text_equal(identity_of(machine)->vendor, "AuthenticAMD") || pmu_find(machine, "ibs_op"));
}

// The kernel hands a precise core event to IBS, which refuses every exclude bit. With `swfilt` the kernel
// itself drops the samples of an unwanted privilege level.
static const char *make_precise(struct machine *machine, unsigned typed, struct attr *attr)
{
    if (typed & ~(unsigned)EXCLUDE_PRIVILEGE)
        return "AMD's IBS cannot filter by host, guest or idle";
    attr->exclude &= ~(unsigned)EXCLUDE_GUEST;
    if (!attr->exclude)
        return NULL;
    struct pmu *ibs = pmu_find(machine, "ibs_op");
    struct format swfilt;
    if (!ibs || !pmu_format(machine, ibs, "swfilt", &swfilt))
        return "AMD's IBS cannot tell user from kernel on this kernel, which lacks swfilt";
    format_store(swfilt, 1, attr->config);
    return NULL;
}

const struct vendor vendor_amd = {
    .owns = owns,
    .counters = 6,
    .generics = generics,
    .formulas = amd_formulas,
    .ignored_filters = EXCLUDE_IDLE,
    .checks_precision = true,
    .make_precise = make_precise,
};

static bool owns_ibs(struct machine *machine, struct pmu *pmu)
{
    (void)machine;
    return text_starts_with(pmu->name, "ibs_");
}

const struct vendor vendor_amd_ibs = {
    .owns = owns_ibs,
    .counters = 1,
    .checks_precision = true,
    .has_no_count = true,
    .period_step = 16,
    .make_precise = make_precise,
};
