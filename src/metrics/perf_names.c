#include "metrics/perf_names.h"

// The clocks are in milliseconds.
#define PER_CPU_SECOND " * 1000 / (cpu\\-clock if #target_cpu else task\\-clock)"

// It holds no pointers, which every start would relocate.
static const struct perf_name {
    char name[32], group[12], unit[16], formula[88], description[80];
    bool higher_is_better;
} names[] = {
    {"cs_per_second", "Default", "cs/sec", "context\\-switches" PER_CPU_SECOND,
     "Context switches in each second on a CPU", false},
    {"migrations_per_second", "Default", "migrations/sec", "cpu\\-migrations" PER_CPU_SECOND,
     "Moves to another CPU in each second on a CPU", false},
    {"page_faults_per_second", "Default", "faults/sec", "page\\-faults" PER_CPU_SECOND,
     "Page faults in each second on a CPU", false},
    {"insn_per_cycle", "Default", "instructions", "instructions / cycles", "perf's name for ipc", true},
    {"stalled_cycles_per_instruction", "Default", "",
     "max(stalled\\-cycles\\-frontend, stalled\\-cycles\\-backend) / instructions",
     "perf's name for stalls_per_instruction", false},
    {"cycles_frequency", "Default", "GHz", "cycles / 1e9" PER_CPU_SECOND, "perf's name for ghz", false},
    {"branch_frequency", "Default", "M/sec", "branches / 1e6" PER_CPU_SECOND,
     "Millions of branches in each second on a CPU", false},
    {"l1_prefetch_miss_rate", "Default4", "%",
     "100 * L1\\-dcache\\-prefetch\\-misses / L1\\-dcache\\-prefetches",
     "The share of L1-dcache prefetches that miss", false},
};

metric_definition_vec perf_names_metrics(struct arena *arena)
{
    metric_definition_vec definitions = {0};
    for (const struct perf_name *name = names; name < names + LENGTH(names); name++)
        vec_push(arena, &definitions,
                 {.name = name->name,
                  .groups = name->group,
                  .unit = name->unit,
                  .formula = name->formula,
                  .description = name->description,
                  .higher_is_better = name->higher_is_better});
    return definitions;
}
