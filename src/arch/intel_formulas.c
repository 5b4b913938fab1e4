// Intel from Skylake on. Top-down and the memory controllers go by the kernel's own names for their events.
#include "arch/cpu_formulas.h"
#include "base/text.h"
#include "machine/identity.h"

// Each stands also for the later cores that kept its codes.
enum {
    SKYLAKE = 1 << 0,
    SKYLAKE_AVX512 = 1 << 1, // to Ice Lake, Tiger Lake and Rocket Lake
    GOLDEN_COVE = 1 << 2,    // and Redwood Cove
    GOLDEN_COVE_AVX512 = 1 << 3,
    LION_COVE = 1 << 4,
    GRACEMONT = 1 << 5,
    CRESTMONT = 1 << 6, // and Skymont
    AVX2 = SKYLAKE | GOLDEN_COVE,
    AVX512 = SKYLAKE_AVX512 | GOLDEN_COVE_AVX512,
    SINCE_GOLDEN_COVE = GOLDEN_COVE | GOLDEN_COVE_AVX512 | LION_COVE,
    P_CORES = SKYLAKE | SKYLAKE_AVX512 | SINCE_GOLDEN_COVE,
    E_CORES = GRACEMONT | CRESTMONT,
};

// Models of family 6.
static const struct cpu_model models[] = {
    {0x4e, 0x4e, SKYLAKE},                 // Skylake
    {0x5e, 0x5e, SKYLAKE},                 // Skylake
    {0x8e, 0x8e, SKYLAKE},                 // Kaby Lake
    {0x9e, 0x9e, SKYLAKE},                 // Kaby Lake, Coffee Lake
    {0xa5, 0xa6, SKYLAKE},                 // Comet Lake
    {0x55, 0x55, SKYLAKE_AVX512},          // Skylake-SP, Cascade Lake
    {0x6a, 0x6a, SKYLAKE_AVX512},          // Ice Lake-SP
    {0x6c, 0x6c, SKYLAKE_AVX512},          // Ice Lake-D
    {0x7d, 0x7e, SKYLAKE_AVX512},          // Ice Lake
    {0x8c, 0x8d, SKYLAKE_AVX512},          // Tiger Lake
    {0xa7, 0xa7, SKYLAKE_AVX512},          // Rocket Lake
    {0x8f, 0x8f, GOLDEN_COVE_AVX512},      // Sapphire Rapids
    {0xcf, 0xcf, GOLDEN_COVE_AVX512},      // Emerald Rapids
    {0xad, 0xae, GOLDEN_COVE_AVX512},      // Granite Rapids
    {0x97, 0x97, GOLDEN_COVE | GRACEMONT}, // Alder Lake
    {0x9a, 0x9a, GOLDEN_COVE | GRACEMONT}, // Alder Lake
    {0xb7, 0xb7, GOLDEN_COVE | GRACEMONT}, // Raptor Lake
    {0xba, 0xba, GOLDEN_COVE | GRACEMONT}, // Raptor Lake
    {0xbf, 0xbf, GOLDEN_COVE | GRACEMONT}, // Raptor Lake
    {0xbe, 0xbe, GRACEMONT},               // Alder Lake-N
    {0xaa, 0xaa, GOLDEN_COVE | CRESTMONT}, // Meteor Lake
    {0xac, 0xac, GOLDEN_COVE | CRESTMONT}, // Meteor Lake
    {0xb5, 0xb5, GOLDEN_COVE | CRESTMONT}, // Arrow Lake-U
    {0xaf, 0xaf, CRESTMONT},               // Sierra Forest
    {0xb6, 0xb6, CRESTMONT},               // Grand Ridge
    {0xbd, 0xbd, LION_COVE | CRESTMONT},   // Lunar Lake
    {0xc5, 0xc6, LION_COVE | CRESTMONT},   // Arrow Lake
};

static const struct cpu_term terms[] = {
    {P_CORES, CPU_L1D_MISSES, 1, CPU_EVENT("mem_load_retired.l1_miss", 0x08d1)},
    {GRACEMONT, CPU_L1D_MISSES, 1, CPU_EVENT("mem_load_uops_retired.l1_miss", 0x08d1)},
    {CRESTMONT, CPU_L1D_MISSES, 1, CPU_EVENT("mem_load_uops_retired.l1_miss", 0x40d1)},
    {P_CORES, CPU_L2_MISSES, 1, CPU_EVENT("mem_load_retired.l2_miss", 0x10d1)},
    {GRACEMONT, CPU_L2_MISSES, 1, CPU_EVENT("mem_load_uops_retired.l2_miss", 0x10d1)},
    {CRESTMONT, CPU_L2_MISSES, 1, CPU_EVENT("mem_load_uops_retired.l2_miss", 0x80d1)},
    {P_CORES, CPU_LLC_MISSES, 1, CPU_EVENT("mem_load_retired.l3_miss", 0x20d1)},
    {E_CORES, CPU_LLC_MISSES, 1, CPU_EVENT("longest_lat_cache.miss", 0x412e)},
    {~(unsigned)SINCE_GOLDEN_COVE, CPU_DTLB_MISSES, 1, CPU_EVENT("dtlb_load_misses.walk_completed", 0x0e08)},
    {~(unsigned)SINCE_GOLDEN_COVE, CPU_DTLB_MISSES, 1, CPU_EVENT("dtlb_store_misses.walk_completed", 0x0e49)},
    {SINCE_GOLDEN_COVE, CPU_DTLB_MISSES, 1, CPU_EVENT("dtlb_load_misses.walk_completed", 0x0e12)},
    {SINCE_GOLDEN_COVE, CPU_DTLB_MISSES, 1, CPU_EVENT("dtlb_store_misses.walk_completed", 0x0e13)},
    {P_CORES | E_CORES, CPU_BRANCH_MISSES, 1, "branch\\-misses"},
    // These count instructions, and a fused multiply-add twice.
    {AVX2 | AVX512, CPU_FLOPS, 1, CPU_EVENT("fp_arith_inst_retired.scalar", 0x03c7)},
    {AVX2 | AVX512, CPU_FLOPS, 2, CPU_EVENT("fp_arith_inst_retired.128b_packed_double", 0x04c7)},
    {AVX2 | AVX512, CPU_FLOPS, 4, CPU_EVENT("fp_arith_inst_retired.4_flops", 0x18c7)},
    {AVX2, CPU_FLOPS, 8, CPU_EVENT("fp_arith_inst_retired.256b_packed_single", 0x20c7)},
    {AVX512, CPU_FLOPS, 8, CPU_EVENT("fp_arith_inst_retired.8_flops", 0x60c7)},
    {AVX512, CPU_FLOPS, 16, CPU_EVENT("fp_arith_inst_retired.512b_packed_single", 0x80c7)},
    {LION_COVE, CPU_FLOPS, 1, CPU_EVENT("fp_arith_ops_retired.scalar", 0x03c7)},
    {LION_COVE, CPU_FLOPS, 2, CPU_EVENT("fp_arith_ops_retired.128b_packed_double", 0x04c7)},
    {LION_COVE, CPU_FLOPS, 4, CPU_EVENT("fp_arith_ops_retired.4_flops", 0x18c7)},
    {LION_COVE, CPU_FLOPS, 8, CPU_EVENT("fp_arith_ops_retired.256b_packed_single", 0x20c7)},
    {CRESTMONT, CPU_FLOPS, 1, CPU_EVENT("fp_flops_retired.all", 0x03c8)},
};

// Before Linux 5.13, and in a guest, a hybrid CPU has one PMU for whichever core it finds itself on.
static unsigned core_of(struct machine *machine, const struct pmu *pmu)
{
    const struct cpu_identity *cpu = identity_of(machine);
    const unsigned cores = cpu->family == 6 ? cpu_model_find(models, LENGTH(models), cpu->model) : 0;
    if (text_equal(pmu->name, "cpu"))
        return cores & P_CORES && cores & E_CORES ? 0 : cores;
    return cores & (text_equal(pmu->name, "cpu_core") ? P_CORES : E_CORES);
}

static void add_counts(struct arena *arena, unsigned core, struct cpu_formulas *formulas)
{
    struct cpu_formula *of = formulas->of;
    cpu_formulas_add_terms(arena, formulas, terms, LENGTH(terms), core);
    of[CPU_L1D_MISSES].caveat = of[CPU_L2_MISSES].caveat = of[CPU_LLC_MISSES].caveat = "loads only";
    if (core & E_CORES)
        of[CPU_LLC_MISSES].caveat = "with instruction fetches and some prefetches";
    of[CPU_FLOPS].caveat = "without x87, half precision and AMX";
    if (core == GRACEMONT)
        of[CPU_FLOPS].absence = "Gracemont cores do not count floating-point operations";
}

// The driver scales each of these to MiB.
static const struct {
    char pmu[24], events[88];
} controllers[] = {
    {"uncore_imc", "cas_count_read cas_count_write"},
    {"uncore_imc", "cas_count_read_sch0 cas_count_read_sch1 cas_count_write_sch0 cas_count_write_sch1"},
    {"uncore_imc", "data_reads data_writes"},
    {"uncore_imc_free_running", "data_read data_write"},
};

// NULL unless the PMU has them all.
static const char *sum_of_aliases(struct machine *machine, const char *pmu_name, const char *aliases)
{
    const pmu_vec pmus = pmu_match(machine, pmu_name);
    string_vec names = text_split(machine->arena, aliases, " ");
    vec_each (name, &names) {
        if (!pmus.count || !pmu_alias_spelling(machine, pmus.items[0], *name))
            return NULL;
        *name = arena_printf(machine->arena, "%s@%s@", pmu_name, *name);
    }
    return text_join(machine->arena, &names, " + ", SIZE_MAX);
}

static void add_memory(struct machine *machine, struct cpu_formula *memory)
{
    for (size_t i = 0; i < LENGTH(controllers) && !memory->text; i++) {
        const char *mebibytes = sum_of_aliases(machine, controllers[i].pmu, controllers[i].events);
        if (mebibytes)
            memory->text = arena_printf(machine->arena, "1048576 * (%s)", mebibytes);
    }
    memory->absence = "the kernel shows no memory controller (uncore_imc) that counts reads and writes";
}

#define TD(name) "topdown\\-" name
#define RETIRING TD("retiring")
#define BAD_SPEC TD("bad\\-spec")
#define FRONTEND TD("fe\\-bound")
#define BACKEND TD("be\\-bound")
#define REST(whole, part) "max(0, " whole " - " part ")"

// Ice Lake on, and E-cores: slots by their use. The four of level 1 make up all slots.
static const struct {
    enum cpu_quantity share;
    char alias[24], slots[64];
} slot_uses[] = {
    {CPU_RETIRING, "topdown-retiring", RETIRING},
    {CPU_BAD_SPECULATION, "topdown-bad-spec", BAD_SPEC},
    {CPU_FRONTEND_BOUND, "topdown-fe-bound", FRONTEND},
    {CPU_BACKEND_BOUND, "topdown-be-bound", BACKEND},
    {CPU_HEAVY_OPERATIONS, "topdown-heavy-ops", TD("heavy\\-ops")},
    {CPU_LIGHT_OPERATIONS, "topdown-heavy-ops", REST(RETIRING, TD("heavy\\-ops"))},
    {CPU_BRANCH_MISPREDICTS, "topdown-br-mispredict", TD("br\\-mispredict")},
    {CPU_MACHINE_CLEARS, "topdown-br-mispredict", REST(BAD_SPEC, TD("br\\-mispredict"))},
    {CPU_FETCH_LATENCY, "topdown-fetch-lat", TD("fetch\\-lat")},
    {CPU_FETCH_BANDWIDTH, "topdown-fetch-lat", REST(FRONTEND, TD("fetch\\-lat"))},
    {CPU_MEMORY_BOUND, "topdown-mem-bound", TD("mem\\-bound")},
    {CPU_CORE_BOUND, "topdown-mem-bound", REST(BACKEND, TD("mem\\-bound"))},
};

static void add_shares_by_use(struct machine *machine, struct pmu *pmu, struct cpu_formula *of)
{
    for (size_t i = 0; i < LENGTH(slot_uses); i++)
        if (pmu_alias_spelling(machine, pmu, slot_uses[i].alias))
            of[slot_uses[i].share] = (struct cpu_formula){
                .text = arena_printf(machine->arena,
                                     "%s / (" RETIRING " + " BAD_SPEC " + " FRONTEND " + " BACKEND ")",
                                     slot_uses[i].slots),
                .anchor = slot_uses[i].alias,
                .short_text = arena_printf(machine->arena, "%s / slots", slot_uses[i].slots),
            };
}

// Earlier cores count slots and bubbles on ordinary counters. With SMT the kernel's events for all slots and
// for recovery count the whole core, and are halved. One thread has 4 slots a cycle while it runs alone, and
// 2 otherwise.
#define FOR_CORE_OR_THREAD(core, thread) "(" core " if #core_wide else " thread ")"
#define ALONE                                                                                                \
    CPU_EVENT("cpu_clk_unhalted.one_thread_active", 0x023c)                                                  \
    " / " CPU_EVENT("cpu_clk_unhalted.ref_xclk", 0x013c)
#define ALL_SLOTS FOR_CORE_OR_THREAD(TD("total\\-slots"), "2 * cycles * (1 + " ALONE ")")
#define RECOVERY                                                                                             \
    FOR_CORE_OR_THREAD(TD("recovery\\-bubbles"), "2 * cpu@" TD("recovery\\-bubbles") "\\,any\\=0@")
#define ISSUED TD("slots\\-issued") " + " RECOVERY
#define OF_ALL(slots) "(" slots ") / " ALL_SLOTS

static void add_shares_from_bubbles(struct cpu_formula *of)
{
    of[CPU_RETIRING].text = OF_ALL(TD("slots\\-retired"));
    of[CPU_BAD_SPECULATION].text = OF_ALL(ISSUED " - " TD("slots\\-retired"));
    of[CPU_FRONTEND_BOUND].text = OF_ALL(TD("fetch\\-bubbles"));
    of[CPU_BACKEND_BOUND].text = "1 - " OF_ALL(ISSUED " + " TD("fetch\\-bubbles"));
    for (size_t share = CPU_RETIRING; share <= CPU_BACKEND_BOUND; share++)
        of[share].caveat =
            "with SMT, a thread's slots are estimated from the time that it had the core alone";
}

// Where the kernel lists slots, the core has the register that holds their uses.
static const char *why_no_shares(struct machine *machine, struct pmu *pmu)
{
    if (identity_of(machine)->virtualized || pmu_alias_spelling(machine, pmu, "slots"))
        return "the hypervisor hides the core's topdown-* events from this guest";
    return "the kernel lists no topdown-* events for this core";
}

void intel_formulas(struct machine *machine, struct pmu *pmu, struct cpu_formulas *formulas)
{
    formulas->share_prefix = "tma_";
    if (pmu_alias_spelling(machine, pmu, "topdown-total-slots"))
        add_shares_from_bubbles(formulas->of);
    else
        add_shares_by_use(machine, pmu, formulas->of);
    formulas->of[CPU_RETIRING].absence = why_no_shares(machine, pmu);
    if (formulas->only_shares)
        return;
    const unsigned core = core_of(machine, pmu);
    if (core)
        add_counts(machine->arena, core, formulas);
    add_memory(machine, &formulas->of[CPU_MEMORY_BYTES]);
}
