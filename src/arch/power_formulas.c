// POWER10, and Power11, which has the same events.
#include "arch/cpu_formulas.h"
#include "base/text.h"
#include "machine/identity.h"

enum { POWER10 = 1 << 0 };

// The upper half of the PVR.
static const struct cpu_model models[] = {{0x80, 0x80, POWER10}, {0x82, 0x82, POWER10}};

// The core counts no slots. It gives each cycle one cause, and those causes are sorted into the four shares.
static const struct cpu_term terms[] = {
    {POWER10, CPU_L1D_MISSES, 1, CPU_EVENT("pm_ld_demand_miss_l1", 0x300f6)},
    {POWER10, CPU_L2_MISSES, 1, CPU_EVENT("pm_data_from_l2miss", 0x200fe)},
    {POWER10, CPU_LLC_MISSES, 1, CPU_EVENT("pm_data_from_l3miss", 0x300fe)},
    {POWER10, CPU_DTLB_MISSES, 1, CPU_EVENT("pm_dtlb_miss", 0x300fc)},
    {POWER10, CPU_BRANCH_MISSES, 1, CPU_EVENT("pm_br_mpred_cmpl", 0x400f6)},
    {POWER10, CPU_FLOPS, 1, CPU_EVENT("pm_1flop_cmpl", 0x45050)},
    {POWER10, CPU_FLOPS, 2, CPU_EVENT("pm_2flop_cmpl", 0x4d052)},
    {POWER10, CPU_FLOPS, 4, CPU_EVENT("pm_4flop_cmpl", 0x45052)},
    {POWER10, CPU_FLOPS, 8, CPU_EVENT("pm_8flop_cmpl", 0x4d054)},
    {POWER10, CPU_RETIRING, 1, CPU_EVENT("pm_1plus_ppc_cmpl", 0x100f2)},
    {POWER10, CPU_BAD_SPECULATION, 1, CPU_EVENT("pm_disp_stall_br_mpred", 0x4d01e)},
    {POWER10, CPU_BAD_SPECULATION, 1, CPU_EVENT("pm_disp_stall_br_mpred_icmiss", 0x34058)},
    {POWER10, CPU_BAD_SPECULATION, 1, CPU_EVENT("pm_disp_stall_flush", 0x30004)},
    {POWER10, CPU_FRONTEND_BOUND, 1, CPU_EVENT("pm_disp_stall_ic_miss", 0x2d01a)},
    {POWER10, CPU_FRONTEND_BOUND, 1, CPU_EVENT("pm_disp_stall_translation", 0x10038)},
    {POWER10, CPU_FRONTEND_BOUND, 1, CPU_EVENT("pm_disp_stall_fetch", 0x2e018)},
    {POWER10, CPU_BACKEND_BOUND, 1, CPU_EVENT("pm_disp_stall_held_cyc", 0x4e01a)},
    {POWER10, CPU_BACKEND_BOUND, 1, CPU_EVENT("pm_issue_stall", 0x20004)},
    {POWER10, CPU_BACKEND_BOUND, 1, CPU_EVENT("pm_exec_stall", 0x30008)},
    {POWER10, CPU_BACKEND_BOUND, 1, CPU_EVENT("pm_cmpl_stall", 0x4c018)},
};

// A code's first digit names the one counter that can hold it, so the terms of most sums must take turns.
void power_formulas(struct machine *machine, struct pmu *pmu, struct cpu_formulas *formulas)
{
    (void)pmu;
    uint64_t pvr = 0;
    if (!text_to_u64(identity_of(machine)->id, &pvr) ||
        !cpu_model_find(models, LENGTH(models), (unsigned)(pvr >> 16)))
        return;
    struct cpu_formula *of = formulas->of;
    cpu_formulas_add_terms(machine->arena, formulas, terms, LENGTH(terms), POWER10);
    of[CPU_L1D_MISSES].caveat = of[CPU_L2_MISSES].caveat = of[CPU_LLC_MISSES].caveat = "loads only";
    of[CPU_FLOPS].caveat = "without MMA, and four events take turns on one counter";
    of[CPU_FLOPS].ungrouped = true;
    of[CPU_MEMORY_BYTES].absence =
        "POWER counts memory traffic for each chip (hv_24x7), which takes IBM's tables";
    for (size_t share = CPU_RETIRING; share <= CPU_BACKEND_BOUND; share++)
        of[share] =
            (struct cpu_formula){.text = arena_printf(machine->arena, "(%s) / cycles", of[share].text),
                                 .caveat = "a share of cycles, not of slots",
                                 .ungrouped = true};
}
