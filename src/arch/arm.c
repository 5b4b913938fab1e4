#include "arch/vendor.h"
#include "base/text.h"

// Top-down from the architected events of PMUv3. `excess` is what the stall counts hold too much.
#define PER_SLOT(stalls) "(" stalls ") / (#slots * cpu_cycles)"
#define ISSUING(excess) "(1 - " PER_SLOT("stall_slot" excess) ")"
#define TOPDOWN(excess)                                                                                      \
    TOPDOWN_METRIC(1, "retiring", "op_retired / op_spec * " ISSUING(excess), 0, TOPDOWN_RETIRING),           \
        TOPDOWN_METRIC(1, "bad_speculation", "(1 - op_retired / op_spec) * " ISSUING(excess), 10,            \
                       TOPDOWN_BAD_SPECULATION),                                                             \
        TOPDOWN_METRIC(1, "frontend_bound", PER_SLOT("stall_slot_frontend" excess), 20, TOPDOWN_FRONTEND),   \
        TOPDOWN_METRIC(1, "backend_bound", PER_SLOT("stall_slot_backend"), 20, TOPDOWN_BACKEND)

static const struct metric_definition architected_metrics[] = {TOPDOWN(""), {0}};

// Neoverse N2 before r0p3 counts one stalled frontend slot too many in each cycle.
static const struct metric_definition early_n2_metrics[] = {TOPDOWN(" - cpu_cycles"), {0}};

// The events that the kernel's PMUv3 driver maps the generic ones to.
static const struct vendor_generic generics[] = {
    {"cycles", "cpu_cycles", 0x11},
    {"instructions", "inst_retired", 0x08},
    {"cache-references", "l1d_cache", 0x04},
    {"cache-misses", "l1d_cache_refill", 0x03},
    {"branches", "br_retired", 0x21},
    {"branch-misses", "br_mis_pred", 0x10},
    {"bus-cycles", "bus_cycles", 0x1d},
    {"stalled-cycles-frontend", "stall_frontend", 0x23},
    {"stalled-cycles-backend", "stall_backend", 0x24},
    {"L1-dcache-loads", "l1d_cache", 0x04},
    {"L1-dcache-load-misses", "l1d_cache_refill", 0x03},
    {"L1-icache-loads", "l1i_cache", 0x14},
    {"L1-icache-load-misses", "l1i_cache_refill", 0x01},
    {"LLC-loads", "ll_cache_rd", 0x36},
    {"LLC-load-misses", "ll_cache_miss_rd", 0x37},
    {"dTLB-loads", "l1d_tlb", 0x25},
    {"dTLB-load-misses", "l1d_tlb_refill", 0x05},
    {"iTLB-loads", "l1i_tlb", 0x26},
    {"iTLB-load-misses", "l1i_tlb_refill", 0x02},
    {0},
};

static bool owns(struct machine *machine, struct pmu *pmu)
{
    (void)machine;
    return text_starts_with(pmu->name, "armv");
}

static bool is_early_n2(struct machine *machine)
{
    enum { N2_R0P0 = 0x410fd490, N2_R0P2 = 0x410fd492 };
    const long midr =
        machine_read_number(machine, 0, "/sys/devices/system/cpu/cpu0/regs/identification/midr_el1");
    return midr >= N2_R0P0 && midr <= N2_R0P2;
}

static const struct metric_definition *metrics(struct machine *machine, struct pmu *pmu)
{
    const char *text = pmu_attribute(machine, pmu, "caps/slots");
    uint64_t slots = 0;
    if (!text || !text_to_u64(text, &slots) || !slots ||
        !pmu_alias_spelling(machine, pmu, "stall_slot_backend"))
        return NULL;
    return is_early_n2(machine) ? early_n2_metrics : architected_metrics;
}

const struct vendor vendor_arm = {.owns = owns, .counters = 6, .generics = generics, .metrics = metrics};
