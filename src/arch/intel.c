#include "arch/vendor.h"
#include "base/text.h"
#include "machine/identity.h"

// Top-down from the PERF_METRICS register (Ice Lake on), whose four level-1 shares make up all slots.
#define TD(name) "topdown\\-" name
#define RETIRING TD("retiring")
#define BAD_SPEC TD("bad\\-spec")
#define FRONTEND TD("fe\\-bound")
#define BACKEND TD("be\\-bound")
#define SHARE(slots) "(" slots ") / (" RETIRING " + " BAD_SPEC " + " FRONTEND " + " BACKEND ")"
#define REST(whole, part) SHARE("max(0, " whole " - " part ")")

#define LEVEL_1(retiring, bad_speculation, frontend, backend)                                                \
    TOPDOWN_METRIC(1, "tma_retiring", retiring, 0, TOPDOWN_RETIRING),                                        \
        TOPDOWN_METRIC(1, "tma_bad_speculation", bad_speculation, 10, TOPDOWN_BAD_SPECULATION),              \
        TOPDOWN_METRIC(1, "tma_frontend_bound", frontend, 20, TOPDOWN_FRONTEND),                             \
        TOPDOWN_METRIC(1, "tma_backend_bound", backend, 20, TOPDOWN_BACKEND)
#define REGISTER_LEVEL_1 LEVEL_1(SHARE(RETIRING), SHARE(BAD_SPEC), SHARE(FRONTEND), SHARE(BACKEND))

static const struct metric_definition level_1_metrics[] = {REGISTER_LEVEL_1, {0}};

static const struct metric_definition level_2_metrics[] = {
    REGISTER_LEVEL_1,
    TOPDOWN_METRIC(2, "tma_heavy_operations", SHARE(TD("heavy\\-ops")), 10,
                   "Retiring: instructions of several micro-operations"),
    TOPDOWN_METRIC(2, "tma_light_operations", REST(RETIRING, TD("heavy\\-ops")), 0,
                   "Retiring: instructions of one micro-operation"),
    TOPDOWN_METRIC(2, "tma_branch_mispredicts", SHARE(TD("br\\-mispredict")), 10,
                   "Bad speculation: mispredicted branches"),
    TOPDOWN_METRIC(2, "tma_machine_clears", REST(BAD_SPEC, TD("br\\-mispredict")), 10,
                   "Bad speculation: pipeline flushes"),
    TOPDOWN_METRIC(2, "tma_fetch_latency", SHARE(TD("fetch\\-lat")), 10, "Frontend: nothing was delivered"),
    TOPDOWN_METRIC(2, "tma_fetch_bandwidth", REST(FRONTEND, TD("fetch\\-lat")), 10,
                   "Frontend: too little was delivered"),
    TOPDOWN_METRIC(2, "tma_memory_bound", SHARE(TD("mem\\-bound")), 20,
                   "Backend: waiting for caches or memory"),
    TOPDOWN_METRIC(2, "tma_core_bound", REST(BACKEND, TD("mem\\-bound")), 10,
                   "Backend: waiting for execution units"),
    {0},
};

// Earlier cores count slots and bubbles on ordinary counters.
#define OF_TOTAL(slots) "(" slots ") / " TD("total\\-slots")
#define ISSUED TD("slots\\-issued") " + " TD("recovery\\-bubbles")

static const struct metric_definition bubble_metrics[] = {
    LEVEL_1(OF_TOTAL(TD("slots\\-retired")), OF_TOTAL(ISSUED " - " TD("slots\\-retired")),
            OF_TOTAL(TD("fetch\\-bubbles")), "1 - " OF_TOTAL(ISSUED " + " TD("fetch\\-bubbles"))),
    {0},
};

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

static const struct metric_definition *metrics(struct machine *machine, struct pmu *pmu)
{
    if (pmu_alias_spelling(machine, pmu, "topdown-heavy-ops"))
        return level_2_metrics;
    if (pmu_alias_spelling(machine, pmu, "topdown-retiring"))
        return level_1_metrics;
    return pmu_alias_spelling(machine, pmu, "topdown-total-slots") ? bubble_metrics : NULL;
}

// The register's fields are the pseudo events 0x8000 to 0x8700, read along with the slots counter.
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
    .metrics = metrics,
    .ignored_filters = EXCLUDE_IDLE,
    .checks_precision = true,
    .conflict = conflict,
    .needs_leader = needs_leader,
    .needs_sampling = needs_sampling,
    .has_weights = has_weights,
};
