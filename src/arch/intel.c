#include "arch/vendor.h"
#include "base/text.h"
#include "machine/identity.h"

static const struct vendor_generic generics[] = {
    {"cycles", "cpu-cycles", 0x3c},
    {"instructions", "instructions", 0xc0},
    {0},
};

static bool owns(struct machine *machine, struct pmu *pmu)
{
    return pmu->kind == PMU_CORE &&
           (text_starts_with(pmu->name, "cpu_") || text_equal(identity_of(machine)->vendor, "GenuineIntel"));
}

// The PERF_METRICS register's fields are the pseudo events 0x8000 to 0x8700, read along with the slots
// counter.
static bool needs_leader(struct machine *machine, struct pmu *pmu, const struct attr *attr,
                         struct attr *leader)
{
    enum { SLOTS = 0x0400, FIRST_FIELD = 0x8000, FIELD_BITS = 0x0700 };
    if (attr->type != pmu->type || (attr->config[0] & ~(uint64_t)FIELD_BITS) != FIRST_FIELD ||
        !pmu_alias_spelling(machine, pmu, "slots"))
        return false;
    *leader = (struct attr){.type = attr->type, .config = {SLOTS}, .exclude = attr->exclude};
    return true;
}

// Load latency: MEM_TRANS_RETIRED.LOAD_LATENCY on the big cores, MEM_UOPS_RETIRED.LOAD_LATENCY on Atom.
static bool has_weights(const struct attr *attr)
{
    const uint64_t code = attr->config[0] & 0xffff;
    return code == 0x01cd || code == 0x05d0;
}

const struct vendor vendor_intel = {
    .owns = owns,
    .counters = 6,
    .generics = generics,
    .formulas = intel_formulas,
    .needs_leader = needs_leader,
    .has_weights = has_weights,
};
