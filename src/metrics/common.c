#include "metrics/common.h"

#include "arch/vendor.h"
#include "metrics/builtin.h"

#define PER_1000 ", per 1000 instructions"
#define MPKI "MPKI", "MPKI", "* 1000 / instructions"

// A metric is its quantity and then `scaling`. On a CPU that has no row, `generic` stands in for the
// quantity.
static const struct count_metric {
    char name[20], group[12], unit[8], scaling[24], generic[32], description[88];
} count_metrics[CPU_FIRST_SHARE] = {
    [CPU_L1D_MISSES] = {"l1d_mpki", MPKI, "L1\\-dcache\\-load\\-misses",
                        "Demand data accesses that miss the level 1 cache" PER_1000},
    [CPU_L2_MISSES] = {"l2_mpki", MPKI, "", "Demand data accesses that miss the level 2 cache" PER_1000},
    [CPU_LLC_MISSES] = {"llc_mpki", MPKI, "LLC\\-load\\-misses",
                        "Demand data accesses that miss the last-level cache" PER_1000},
    [CPU_DTLB_MISSES] = {"dtlb_mpki", MPKI, "dTLB\\-load\\-misses",
                         "Data accesses that miss every TLB and walk the page table" PER_1000},
    [CPU_BRANCH_MISSES] = {"branch_mpki", MPKI, "branch\\-misses", "Mispredicted branches" PER_1000},
    [CPU_FLOPS] = {"gflops", "FLOPS", "GFLOP/s", "/ 1e9 / duration_time", "",
                   "Floating-point operations over wall time; a fused multiply-add is two"},
    [CPU_MEMORY_BYTES] = {"memory_bandwidth", "Bandwidth", "MB/s", "/ 1e6 / duration_time", "",
                          "DRAM bytes read and written over wall time, by the machine or the sockets of -C"},
    [CPU_JOULES] = {"watts", "Energy", "W", "/ duration_time", "",
                    "The power that the CPU packages draw: all, or those of -C"},
};

#define NO_PARENT CPU_QUANTITIES

// A share with no alarm is useful work.
static const struct share_metric {
    char name[20], group[12];
    unsigned alarm;
    char description[72];
    enum cpu_quantity parent;
} share_metrics[CPU_QUANTITIES] = {
    [CPU_RETIRING] = {"retiring", "TopdownL1", 0, "Slots that did useful work", NO_PARENT},
    [CPU_BAD_SPECULATION] = {"bad_speculation", "TopdownL1", 10, "Slots spent on work that was thrown away",
                             NO_PARENT},
    [CPU_FRONTEND_BOUND] = {"frontend_bound", "TopdownL1", 20,
                            "Slots left empty because no instruction had been fetched and decoded",
                            NO_PARENT},
    [CPU_BACKEND_BOUND] = {"backend_bound", "TopdownL1", 20,
                           "Slots left empty while waiting for data or execution units", NO_PARENT},
    [CPU_SMT_CONTENTION] = {"smt_contention", "TopdownL1", 20, "Slots given to the core's other thread",
                            NO_PARENT},
    [CPU_HEAVY_OPERATIONS] = {"heavy_operations", "TopdownL2", 10,
                              "Retiring: instructions of several micro-operations", CPU_RETIRING},
    [CPU_LIGHT_OPERATIONS] = {"light_operations", "TopdownL2", 0,
                              "Retiring: instructions of one micro-operation", CPU_RETIRING},
    [CPU_BRANCH_MISPREDICTS] = {"branch_mispredicts", "TopdownL2", 10,
                                "Bad speculation: mispredicted branches", CPU_BAD_SPECULATION},
    [CPU_MACHINE_CLEARS] = {"machine_clears", "TopdownL2", 10, "Bad speculation: pipeline flushes",
                            CPU_BAD_SPECULATION},
    [CPU_FETCH_LATENCY] = {"fetch_latency", "TopdownL2", 10, "Frontend: nothing was delivered",
                           CPU_FRONTEND_BOUND},
    [CPU_FETCH_BANDWIDTH] = {"fetch_bandwidth", "TopdownL2", 10, "Frontend: too little was delivered",
                             CPU_FRONTEND_BOUND},
    [CPU_MEMORY_BOUND] = {"memory_bound", "TopdownL2", 20, "Backend: waiting for caches or memory",
                          CPU_BACKEND_BOUND},
    [CPU_CORE_BOUND] = {"core_bound", "TopdownL2", 10, "Backend: waiting for execution units",
                        CPU_BACKEND_BOUND},
};

// `pmu` may be NULL.
static struct cpu_formulas formulas_of(struct machine *machine, struct pmu *pmu, bool only_shares)
{
    struct cpu_formulas formulas = {.only_shares = only_shares};
    const struct vendor *vendor = vendor_of(machine, pmu);
    if (vendor->formulas)
        vendor->formulas(machine, pmu, &formulas);
    return formulas;
}

static struct pmu *first_core(struct machine *machine)
{
    return pmu_cores(machine)->count ? pmu_cores(machine)->items[0] : NULL;
}

static const char *core_type_of(struct machine *machine, const struct pmu *pmu)
{
    return pmu && pmu_cores(machine)->count > 1 ? pmu->name : NULL;
}

static const char *absence_of(struct machine *machine, const struct cpu_formula *formula)
{
    if (formula->absence)
        return formula->absence;
    return first_core(machine) ? "xstat knows no events for it on this CPU" : "this machine has no PMU";
}

static const char *describe(struct arena *arena, const char *description, const struct cpu_formula *formula)
{
    return formula->caveat ? arena_printf(arena, "%s. Approximate: %s", description, formula->caveat)
                           : description;
}

static struct metric_definition define_count(struct machine *machine, enum cpu_quantity quantity,
                                             struct cpu_formula formula, const struct pmu *pmu)
{
    const struct count_metric *metric = &count_metrics[quantity];
    struct metric_definition definition = {.name = metric->name,
                                           .groups = metric->group,
                                           .unit = metric->unit,
                                           .core_type = core_type_of(machine, pmu),
                                           .higher_is_better = quantity == CPU_FLOPS,
                                           .lower_is_better =
                                               quantity != CPU_FLOPS && quantity != CPU_MEMORY_BYTES,
                                           .ungrouped = formula.ungrouped};
    if (!formula.text && !formula.absence && *metric->generic)
        formula = (struct cpu_formula){.text = metric->generic,
                                       .caveat = "from the kernel's generic event, whose meaning varies"};
    if (formula.text) {
        definition.formula = arena_printf(machine->arena, "(%s) %s", formula.text, metric->scaling);
        definition.description = describe(machine->arena, metric->description, &formula);
    } else {
        definition.formula = "NaN";
        definition.absence = absence_of(machine, &formula);
        definition.description =
            arena_printf(machine->arena, "%s. Not here: %s", metric->description, definition.absence);
    }
    return definition;
}

static void add_core_counts(struct machine *machine, struct pmu *pmu, metric_definition_vec *definitions)
{
    const struct cpu_formulas formulas = formulas_of(machine, pmu, false);
    for (enum cpu_quantity quantity = 0; quantity <= CPU_FLOPS; quantity++)
        vec_push(machine->arena, definitions, define_count(machine, quantity, formulas.of[quantity], pmu));
    if (pmu == first_core(machine))
        vec_push(machine->arena, definitions,
                 define_count(machine, CPU_MEMORY_BYTES, formulas.of[CPU_MEMORY_BYTES], NULL));
}

// RAPL has one driver, for Intel and AMD.
static struct cpu_formula energy_formula(struct machine *machine)
{
    struct pmu *power = pmu_find(machine, "power");
    if (!power || !pmu_alias_spelling(machine, power, "energy-pkg"))
        return (struct cpu_formula){.absence = "the kernel shows no energy counter (power/energy-pkg/)"};
    return (struct cpu_formula){.text = "power@energy\\-pkg@",
                                .caveat = "some CPUs model it, and do not measure it"};
}

metric_definition_vec common_metrics(struct machine *machine)
{
    metric_definition_vec definitions = {0};
    vec_push(machine->arena, &definitions, builtin_cpi);
    vec_each (pmu, pmu_cores(machine))
        add_core_counts(machine, *pmu, &definitions);
    if (!first_core(machine))
        add_core_counts(machine, NULL, &definitions);
    vec_push(machine->arena, &definitions, define_count(machine, CPU_JOULES, energy_formula(machine), NULL));
    return definitions;
}

static const char *share_name(struct arena *arena, const struct cpu_formulas *formulas, size_t share)
{
    return arena_printf(arena, "%s%s", formulas->share_prefix ? formulas->share_prefix : "",
                        share_metrics[share].name);
}

static struct metric_definition define_share(struct arena *arena, const struct cpu_formulas *formulas,
                                             size_t share)
{
    const struct share_metric *metric = &share_metrics[share];
    const struct cpu_formula *formula = &formulas->of[share];
    return (struct metric_definition){
        .name = share_name(arena, formulas, share),
        .parent = metric->parent == NO_PARENT ? NULL : share_name(arena, formulas, metric->parent),
        .formula = formula->text,
        .description = describe(arena, metric->description, formula),
        .groups = metric->group,
        .scale = 100,
        .unit = "%",
        .anchor = formula->anchor,
        .alarms = {metric->alarm},
        .higher_is_better = !metric->alarm,
        .ungrouped = formula->ungrouped,
    };
}

metric_definition_vec common_topdown(struct machine *machine)
{
    metric_definition_vec definitions = {0};
    vec_each (pmu, pmu_cores(machine)) {
        const struct cpu_formulas formulas = formulas_of(machine, *pmu, true);
        for (size_t share = CPU_FIRST_SHARE; share < CPU_QUANTITIES; share++) {
            if (!formulas.of[share].text)
                continue;
            vec_push(machine->arena, &definitions, define_share(machine->arena, &formulas, share));
            vec_last(&definitions)->core_type = core_type_of(machine, *pmu);
        }
    }
    return definitions;
}

const struct metric_definition *common_anchored_topdown(struct machine *machine, struct pmu *pmu)
{
    metric_definition_vec definitions = {0};
    const struct cpu_formulas formulas = formulas_of(machine, pmu, true);
    for (size_t share = CPU_FIRST_SHARE; share < CPU_QUANTITIES; share++) {
        if (!formulas.of[share].anchor)
            continue;
        struct metric_definition definition = define_share(machine->arena, &formulas, share);
        vec_push(machine->arena, &definitions, definition);
        definition.formula = formulas.of[share].short_text;
        vec_push(machine->arena, &definitions, definition);
    }
    vec_push(machine->arena, &definitions, {0});
    return definitions.items;
}

const char *common_topdown_absence(struct machine *machine)
{
    const struct cpu_formulas formulas = formulas_of(machine, first_core(machine), true);
    return absence_of(machine, &formulas.of[CPU_RETIRING]);
}
