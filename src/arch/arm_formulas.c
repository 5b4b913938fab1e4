// Arm. The architected events serve any core that has them, and the Neoverse cores have more.
#include "arch/cpu_formulas.h"
#include "base/text.h"

enum {
    OTHER = 1 << 0,
    N1 = 1 << 1,
    EARLY_N2 = 1 << 2, // counts one stalled frontend slot too many in each cycle
    N2 = 1 << 3,
    V1 = 1 << 4,
    V2 = 1 << 5,
    SVE_128 = EARLY_N2 | N2 | V2,
    SVE = SVE_128 | V1,
};

// The implementer, the part, the variant and the revision. The first row that fits stands.
static const struct cpu_model models[] = {
    {0x41d0c00, 0x41d0cff, N1},       {0x41d4000, 0x41d40ff, V1},
    {0x41d4900, 0x41d4902, EARLY_N2}, {0x41d4900, 0x41d49ff, N2},
    {0x41d4f00, 0x41d4fff, V2},       {0x6dd4900, 0x6dd4900, EARLY_N2}, // Microsoft's Cobalt 100
};

// The kernel lists an architected event only if the core has it.
static const struct {
    enum cpu_quantity quantity;
    char alias[24];
} architected[] = {
    {CPU_L1D_MISSES, "l1d_cache_refill"},       {CPU_L2_MISSES, "l2d_cache_refill"},
    {CPU_LLC_MISSES, "ll_cache_miss_rd"},       {CPU_DTLB_MISSES, "dtlb_walk"},
    {CPU_BRANCH_MISSES, "br_mis_pred_retired"},
};

// The scalable event counts for each 128 bits of a vector.
static const struct cpu_term terms[] = {
    {SVE, CPU_FLOPS, 1, CPU_EVENT("fp_fixed_ops_spec", 0x80c1)},
    {SVE_128, CPU_FLOPS, 1, CPU_EVENT("fp_scale_ops_spec", 0x80c0)},
    {V1, CPU_FLOPS, 2, CPU_EVENT("fp_scale_ops_spec", 0x80c0)},
};

static unsigned core_of(struct machine *machine, const struct pmu *pmu)
{
    const unsigned midr = (unsigned)machine_read_number(
        machine, 0, "/sys/devices/system/cpu/cpu%d/regs/identification/midr_el1",
        pmu->cpus.count ? pmu->cpus.items[0] : 0);
    const unsigned implementer = midr >> 24, variant = midr >> 20 & 0xf, part = midr >> 4 & 0xfff;
    const unsigned core =
        cpu_model_find(models, LENGTH(models), implementer << 20 | part << 8 | variant << 4 | (midr & 0xf));
    return core ? core : OTHER;
}

static void add_counts(struct machine *machine, struct pmu *pmu, unsigned core, struct cpu_formulas *formulas)
{
    struct cpu_formula *of = formulas->of;
    for (size_t i = 0; i < LENGTH(architected); i++) {
        const char *alias = architected[i].alias;
        of[architected[i].quantity].text = pmu_alias_spelling(machine, pmu, alias);
        of[architected[i].quantity].absence =
            arena_printf(machine->arena, "this core has no %s event", alias);
    }
    cpu_formulas_add_terms(machine->arena, formulas, terms, LENGTH(terms), core);
    of[CPU_L2_MISSES].caveat = "with instruction fetches and table walks";
    of[CPU_LLC_MISSES].caveat = "reads only, and firmware decides which cache is the last";
    of[CPU_FLOPS].caveat = "with speculated operations, and taking every SVE lane as active";
    if (core == N1)
        of[CPU_FLOPS].absence = "Neoverse N1 counts floating-point instructions, but not their operations";
    of[CPU_MEMORY_BYTES].absence = "on Arm the memory controllers are each chip's own, and xstat knows none";
}

static bool counts_slots(struct machine *machine, struct pmu *pmu)
{
    const char *text = pmu_attribute(machine, pmu, "caps/slots");
    uint64_t slots = 0;
    return text && text_to_u64(text, &slots) && slots &&
           pmu_alias_spelling(machine, pmu, "stall_slot_backend");
}

static const char *share_of(struct arena *arena, const char *stalls, bool has_excess)
{
    return arena_printf(
        arena, has_excess ? "(%s - cpu_cycles) / (#slots * cpu_cycles)" : "%s / (#slots * cpu_cycles)",
        stalls);
}

// After a mispredicted branch, some cycles count as stalls that are bad speculation. No more is moved there
// than was stalled.
static void move_recovery(struct arena *arena, struct cpu_formula *of, enum cpu_quantity stalled, int cycles)
{
    const char *moved =
        arena_printf(arena, "min(%s, %d * br_mis_pred / cpu_cycles)", of[stalled].text, cycles);
    of[stalled].text = arena_printf(arena, "%s - %s", of[stalled].text, moved);
    of[CPU_BAD_SPECULATION].text = arena_printf(arena, "%s + %s", of[CPU_BAD_SPECULATION].text, moved);
    of[stalled].caveat = of[CPU_BAD_SPECULATION].caveat = "a mispredict is taken to stall for 4 cycles";
}

static void add_shares(struct arena *arena, unsigned core, struct cpu_formula *of)
{
    const char *stalled = share_of(arena, "stall_slot", core == EARLY_N2);
    of[CPU_RETIRING].text = arena_printf(arena, "op_retired / op_spec * (1 - %s)", stalled);
    of[CPU_BAD_SPECULATION].text = arena_printf(arena, "(1 - op_retired / op_spec) * (1 - %s)", stalled);
    of[CPU_FRONTEND_BOUND].text = share_of(arena, "stall_slot_frontend", core == EARLY_N2);
    of[CPU_BACKEND_BOUND].text = share_of(arena, "stall_slot_backend", false);
    if (core == V1) {
        move_recovery(arena, of, CPU_FRONTEND_BOUND, 4);
    } else if (core & SVE_128) {
        move_recovery(arena, of, CPU_FRONTEND_BOUND, 1);
        move_recovery(arena, of, CPU_BACKEND_BOUND, 3);
    } else {
        for (size_t share = CPU_BAD_SPECULATION; share <= CPU_BACKEND_BOUND; share++)
            of[share].caveat = "recovery from a mispredict counts as a stall";
    }
}

void arm_formulas(struct machine *machine, struct pmu *pmu, struct cpu_formulas *formulas)
{
    const unsigned core = core_of(machine, pmu);
    add_counts(machine, pmu, core, formulas);
    if (counts_slots(machine, pmu))
        add_shares(machine->arena, core, formulas->of);
    else if (core == N1)
        formulas->of[CPU_RETIRING].absence =
            "Neoverse N1 counts stalled cycles, not slots; -M Stalls shows those";
    else
        formulas->of[CPU_RETIRING].absence =
            "the kernel shows no caps/slots and stall_slot events for this core";
}
