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
enum { SLOTS = 0x0400, FIRST_FIELD = 0x8000, FIELD_BITS = 0x0700 };

static bool is_field(const struct attr *attr)
{
    return (attr->config[0] & ~(uint64_t)FIELD_BITS) == FIRST_FIELD;
}

static bool reads_register(const struct attr *attr)
{
    return is_field(attr) || attr->config[0] == SLOTS;
}

// The kernel takes a field's own filters, and the hardware applies only those of slots.
static const char *conflict(const struct attr *a, const struct attr *b)
{
    if (a->type != b->type || !reads_register(a) || !reads_register(b) || (!is_field(a) && !is_field(b)))
        return NULL;
    if (a->exclude != b->exclude)
        return "top-down events all count in the context of their slots counter";
    return a->config[0] == b->config[0] ? "a top-down event can be in a group only once" : NULL;
}

static bool needs_leader(struct machine *machine, struct pmu *pmu, const struct attr *attr,
                         struct attr *leader)
{
    if (attr->type != pmu->type || !is_field(attr) || !pmu_alias_spelling(machine, pmu, "slots"))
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

// Loads are tracked only under PEBS. Without a threshold, Atom's 0x01cd is a divider's event.
static bool needs_sampling(const struct attr *attr)
{
    return has_weights(attr) && attr->config[1];
}

const struct vendor vendor_intel = {
    .owns = owns,
    .counters = 6,
    .generics = generics,
    .formulas = intel_formulas,
    .ignored_filters = EXCLUDE_IDLE,
    .checks_precision = true,
    .conflict = conflict,
    .needs_leader = needs_leader,
    .needs_sampling = needs_sampling,
    .has_weights = has_weights,
};
