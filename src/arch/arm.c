#include "arch/vendor.h"
#include "base/text.h"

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

const struct vendor vendor_arm = {
    .owns = owns, .counters = 6, .generics = generics, .formulas = arm_formulas};
