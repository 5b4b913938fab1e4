// AMD Zen 2 to 5.
#include "arch/cpu_formulas.h"
#include "machine/identity.h"

enum {
    ZEN2 = 1 << 0,
    ZEN3 = 1 << 1,
    ZEN4 = 1 << 2,
    ZEN5 = 1 << 3,
    ZEN = ZEN2 | ZEN3 | ZEN4 | ZEN5,
    EIGHT_CHANNELS = 1 << 4, // the data fabric's first eight ports lead to memory
};

// The family, and then two digits of model. The first row that fits stands.
static const struct cpu_model models[] = {
    {0x1730, 0x173f, ZEN2 | EIGHT_CHANNELS}, // Rome
    {0x1740, 0x17ff, ZEN2},
    {0x1900, 0x190f, ZEN3 | EIGHT_CHANNELS}, // Milan
    {0x1920, 0x195f, ZEN3},
    {0x1910, 0x19af, ZEN4},
    {0x1a00, 0x1a2f, ZEN5},
    {0x1a40, 0x1a4f, ZEN5},
    {0x1a60, 0x1a7f, ZEN5},
};

#define CHANNEL(number, code)                                                                                \
    "amd_df@event\\=" #code "\\,umask\\=0x38\\,name\\=dram_channel_data_controller_" #number "@"

// Each bit of a fill's unit mask is one source of the line, so the names of these unions are our own.
static const struct cpu_term terms[] = {
    {ZEN2, CPU_L1D_MISSES, 1, CPU_EVENT("demand_fills", 0x5b43)},
    {ZEN3, CPU_L1D_MISSES, 1, CPU_EVENT("demand_fills", 0x5f43)},
    {ZEN4 | ZEN5, CPU_L1D_MISSES, 1, CPU_EVENT("demand_fills", 0xdf43)},
    {ZEN2, CPU_L2_MISSES, 1, CPU_EVENT("demand_fills_beyond_l2", 0x5a43)},
    {ZEN3, CPU_L2_MISSES, 1, CPU_EVENT("demand_fills_beyond_l2", 0x5e43)},
    {ZEN4 | ZEN5, CPU_L2_MISSES, 1, CPU_EVENT("demand_fills_beyond_l2", 0xde43)},
    {ZEN2, CPU_LLC_MISSES, 1, CPU_EVENT("demand_fills_beyond_l3", 0x5843)},
    {ZEN3, CPU_LLC_MISSES, 1, CPU_EVENT("demand_fills_beyond_l3", 0x5c43)},
    {ZEN4 | ZEN5, CPU_LLC_MISSES, 1, CPU_EVENT("demand_fills_beyond_l3", 0xdc43)},
    {ZEN, CPU_DTLB_MISSES, 1, CPU_EVENT("ls_l1_d_tlb_miss.all_l2_miss", 0xf045)},
    {ZEN, CPU_BRANCH_MISSES, 1, "branch\\-misses"},
    {ZEN2 | ZEN3, CPU_FLOPS, 1, CPU_EVENT("fp_ret_sse_avx_ops.all", 0xff03)},
    {ZEN4, CPU_FLOPS, 1, CPU_EVENT("fp_ret_sse_avx_ops.all", 0x1f03)},
    {ZEN5, CPU_FLOPS, 1, CPU_EVENT("fp_ret_sse_avx_ops.all", 0x0f03)},
    {EIGHT_CHANNELS, CPU_MEMORY_BYTES, 64, CHANNEL(0, 0x007)},
    {EIGHT_CHANNELS, CPU_MEMORY_BYTES, 64, CHANNEL(1, 0x047)},
    {EIGHT_CHANNELS, CPU_MEMORY_BYTES, 64, CHANNEL(2, 0x087)},
    {EIGHT_CHANNELS, CPU_MEMORY_BYTES, 64, CHANNEL(3, 0x0c7)},
    {EIGHT_CHANNELS, CPU_MEMORY_BYTES, 64, CHANNEL(4, 0x107)},
    {EIGHT_CHANNELS, CPU_MEMORY_BYTES, 64, CHANNEL(5, 0x147)},
    {EIGHT_CHANNELS, CPU_MEMORY_BYTES, 64, CHANNEL(6, 0x187)},
    {EIGHT_CHANNELS, CPU_MEMORY_BYTES, 64, CHANNEL(7, 0x1c7)},
    {ZEN4 | ZEN5, CPU_MEMORY_BYTES, 64, "amd_umc@event\\=0x0a\\,name\\=umc_cas_cmd.all@"},
};

static void add_counts(struct machine *machine, unsigned core, struct cpu_formulas *formulas)
{
    struct cpu_formula *of = formulas->of, *memory = &of[CPU_MEMORY_BYTES];
    cpu_formulas_add_terms(machine->arena, formulas, terms, LENGTH(terms), core);
    if (core & ZEN2)
        of[CPU_LLC_MISSES].caveat = "a line from another L3 of the same die counts as a hit";
    of[CPU_FLOPS].caveat = "without x87";
    if (core & EIGHT_CHANNELS) {
        memory->caveat = "eight channels take turns on four counters, and the socket must be one NUMA node";
        memory->ungrouped = true;
    }
    const char *pmu = core & EIGHT_CHANNELS ? "amd_df" : "amd_umc";
    if (memory->text && !pmu_match(machine, pmu).count)
        *memory = (struct cpu_formula){
            .absence = arena_printf(machine->arena, "the kernel shows no %s PMU (module amd_uncore)", pmu)};
}

#define RETIRED CPU_EVENT("ex_ret_ops", 0xc1)
#define WASTED "(" CPU_EVENT("de_src_op_disp.all", 0x07aa) " - " RETIRED ")"
#define MICROCODED CPU_EVENT("ex_ret_ucode_ops", 0x1000000c2)
#define FRONTEND CPU_EVENT("de_no_dispatch_per_slot.no_ops_from_frontend", 0x1000001a0)
#define BACKEND CPU_EVENT("de_no_dispatch_per_slot.backend_stalls", 0x100001ea0)
#define SIBLING CPU_EVENT("de_no_dispatch_per_slot.smt_contention", 0x1000060a0)
#define MISPREDICTS CPU_EVENT("ex_ret_brn_misp", 0xc3)
#define ON_LOADS                                                                                             \
    "d_ratio(" CPU_EVENT("ex_no_retire.load_not_complete",                                                   \
                         0xa2d6) ", " CPU_EVENT("ex_no_retire.not_complete", 0x02d6) ")"

// The slots of the cycles in which the frontend filled none: its event, with the width as the counter mask.
#define STARVED(width) #width " * " CPU_EVENT("no_ops_from_frontend_in_any_slot", 0x10##width##0001a0)

// Each is first set to its slots, and then divided by all.
static void add_shares(struct arena *arena, unsigned core, struct cpu_formula *of)
{
    const bool is_zen4 = core & ZEN4;
    const char *starved = is_zen4 ? STARVED(6) : STARVED(8);
    const char *clears =
        is_zen4 ? CPU_EVENT("resyncs_or_nc_redirects", 0x96) : CPU_EVENT("bp_redirects.resync", 0x019f);
    const char *by_branches = arena_printf(arena, "d_ratio(" MISPREDICTS ", " MISPREDICTS " + %s)", clears);
    of[CPU_RETIRING].text = RETIRED;
    of[CPU_BAD_SPECULATION].text = WASTED;
    of[CPU_FRONTEND_BOUND].text = FRONTEND;
    of[CPU_BACKEND_BOUND].text = BACKEND;
    of[CPU_SMT_CONTENTION].text = SIBLING;
    of[CPU_HEAVY_OPERATIONS].text = MICROCODED;
    of[CPU_LIGHT_OPERATIONS].text = "(" RETIRED " - " MICROCODED ")";
    of[CPU_BRANCH_MISPREDICTS].text = arena_printf(arena, WASTED " * %s", by_branches);
    of[CPU_MACHINE_CLEARS].text = arena_printf(arena, WASTED " * (1 - %s)", by_branches);
    of[CPU_FETCH_LATENCY].text = starved;
    of[CPU_FETCH_BANDWIDTH].text = arena_printf(arena, "(" FRONTEND " - %s)", starved);
    of[CPU_MEMORY_BOUND].text = BACKEND " * " ON_LOADS;
    of[CPU_CORE_BOUND].text = BACKEND " * (1 - " ON_LOADS ")";
    for (size_t share = CPU_FIRST_SHARE; share < CPU_QUANTITIES; share++)
        of[share].text = arena_printf(arena, "%s / (%d * cycles)", of[share].text, is_zen4 ? 6 : 8);
    of[CPU_HEAVY_OPERATIONS].caveat = of[CPU_LIGHT_OPERATIONS].caveat = "only microcode counts as heavy";
    of[CPU_BRANCH_MISPREDICTS].caveat = of[CPU_MACHINE_CLEARS].caveat =
        "every flush is taken to cost the same";
    of[CPU_MEMORY_BOUND].caveat = of[CPU_CORE_BOUND].caveat =
        "divided by how long retirement waits for loads";
}

void amd_formulas(struct machine *machine, struct pmu *pmu, struct cpu_formulas *formulas)
{
    (void)pmu;
    const struct cpu_identity *cpu = identity_of(machine);
    const unsigned core = cpu_model_find(models, LENGTH(models), cpu->family << 8 | cpu->model);
    if (core)
        add_counts(machine, core, formulas);
    if (core & (ZEN4 | ZEN5))
        add_shares(machine->arena, core, formulas->of);
    else if (core)
        formulas->of[CPU_RETIRING].absence = "AMD's cores count their dispatch slots only from Zen 4 on";
}
