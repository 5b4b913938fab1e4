// How one kind of core measures the quantities behind the metrics that every CPU shares. A vendor gives only
// formulas, and metrics/common.h names them. Tables here hold no pointers, which every start would relocate.
#pragma once

#include "machine/pmu.h"

enum cpu_quantity {
    // Counts.
    CPU_L1D_MISSES,
    CPU_L2_MISSES,
    CPU_LLC_MISSES,
    CPU_DTLB_MISSES,
    CPU_BRANCH_MISSES,
    CPU_FLOPS,
    CPU_MEMORY_BYTES,
    CPU_JOULES,
    // Shares of the pipeline's slots, from 0 to 1.
    CPU_RETIRING,
    CPU_BAD_SPECULATION,
    CPU_FRONTEND_BOUND,
    CPU_BACKEND_BOUND,
    CPU_SMT_CONTENTION,
    CPU_HEAVY_OPERATIONS,
    CPU_LIGHT_OPERATIONS,
    CPU_BRANCH_MISPREDICTS,
    CPU_MACHINE_CLEARS,
    CPU_FETCH_LATENCY,
    CPU_FETCH_BANDWIDTH,
    CPU_MEMORY_BOUND,
    CPU_CORE_BOUND,
    CPU_QUANTITIES,
    CPU_FIRST_SHARE = CPU_RETIRING,
};

struct cpu_formula {
    const char *text;    // NULL if the core cannot measure it
    const char *caveat;  // how it departs from the metric's meaning, or NULL
    const char *absence; // why there is no text, or NULL
    bool ungrouped;      // its events cannot be counted at once

    // For a share that is shown beside a typed event: that event, and a formula over fewer others.
    const char *anchor, *short_text;
};

struct cpu_formulas {
    bool only_shares; // set by the caller: the counts are not needed, so no device's files are read
    struct cpu_formula of[CPU_QUANTITIES];
    const char *share_prefix; // before the shares' names, or NULL
};

// A core event in a formula, by its name and code in the vendor's table. tests/checks/event_codes.py finds
// these in --list and compares them with that table.
#define CPU_EVENT(name, code) "r" #code "@name\\=" name "@"

// A row of a vendor's table of CPUs. `cores` is one bit, which the vendor defines.
struct cpu_model {
    unsigned first, last;
    unsigned cores;
};

// On any of `cores`, the event times its weight is a term of the quantity.
struct cpu_term {
    unsigned cores;
    enum cpu_quantity quantity;
    unsigned weight;
    char event[80];
};

unsigned cpu_model_find(const struct cpu_model *models, size_t count, unsigned model); // its cores, or 0
void cpu_formulas_add_terms(struct arena *arena, struct cpu_formulas *formulas, const struct cpu_term *terms,
                            size_t count, unsigned cores);

// Each vendor's, for one core PMU. The formulas start empty.
typedef void cpu_formulas_source(struct machine *machine, struct pmu *pmu, struct cpu_formulas *formulas);
cpu_formulas_source amd_formulas, arm_formulas, intel_formulas, power_formulas;
