#include "metrics/builtin.h"

// In a formula the clocks are in milliseconds, and duration_time is in seconds.
#define CLOCK "task\\-clock"
#define FRONTEND_STALLS "stalled\\-cycles\\-frontend"
#define BACKEND_STALLS "stalled\\-cycles\\-backend"

#define PERCENT(metric_name, event, ratio, text, group, about)                                               \
    .name = (metric_name), .anchor = (event), .formula = (ratio), .label = (text), .groups = (group),        \
    .description = (about), .scale = 100, .unit = "%", .style = STYLE_PERCENT

#define MISS_RATE(metric_name, cache, escaped, text, group)                                                  \
    {                                                                                                        \
        PERCENT(metric_name, cache "-load-misses", escaped "\\-load\\-misses / " escaped "\\-loads",         \
                "of all " text " accesses", group, "The share of " cache " loads that miss"),                \
            .alarms = {20, 10, 5},                                                                           \
    }

#define STALLS_PER_INSTRUCTION(stalls)                                                                       \
    {                                                                                                        \
        .name = "stalls_per_instruction", .anchor = "instructions", .formula = stalls " / instructions",     \
        .unit = "stalled cycles per insn", .style = STYLE_RATIO, .groups = "Stalls",                         \
        .description = "Stalled cycles, the larger of frontend and backend, for each instruction",           \
    }

#define CYCLES_PER(what, event, escaped)                                                                     \
    {                                                                                                        \
        .name = "cycles_per_" what, .anchor = (event), .formula = "cycles\\-t / " escaped,                   \
        .unit = "cycles / " what, .style = STYLE_WHOLE, .groups = "transaction",                             \
        .description = "Transactional cycles for each " what " started",                                     \
    }

const struct metric_definition builtin_metrics[] = {
    {.name = "cpus_utilized",
     .anchor = "task-clock",
     .formula = CLOCK " / 1000 / duration_time",
     .unit = "CPUs utilized",
     .style = STYLE_PLAIN,
     .groups = "Summary;Default",
     .description = "CPU time over wall time"},
    {.name = "ghz",
     .anchor = "cycles",
     .formula = "cycles / " CLOCK " / 1e6",
     .unit = "GHz",
     .style = STYLE_PLAIN,
     .groups = "Summary",
     .description = "Cycles in each nanosecond on a CPU"},
    {.name = "ipc",
     .anchor = "instructions",
     .formula = "instructions / cycles",
     .unit = "insn per cycle",
     .style = STYLE_RATIO,
     .groups = "Summary",
     .description = "Instructions per cycle",
     .higher_is_better = true},
    STALLS_PER_INSTRUCTION("max(" FRONTEND_STALLS ", " BACKEND_STALLS ")"),
    STALLS_PER_INSTRUCTION(FRONTEND_STALLS),
    STALLS_PER_INSTRUCTION(BACKEND_STALLS),
    {PERCENT("frontend_cycles_idle", "stalled-cycles-frontend", FRONTEND_STALLS " / cycles",
             "frontend cycles idle", "Stalls;Default", "The share of cycles stalled in the frontend"),
     .alarms = {50, 30, 10}},
    {PERCENT("backend_cycles_idle", "stalled-cycles-backend", BACKEND_STALLS " / cycles",
             "backend cycles idle", "Stalls;Default", "The share of cycles stalled in the backend"),
     .alarms = {75, 50, 20}},
    {PERCENT("branch_miss_rate", "branch-misses", "branch\\-misses / branches", "of all branches",
             "Summary;Default", "The share of branches that are mispredicted"),
     .alarms = {20, 10, 5}},
    {PERCENT("cache_miss_rate", "cache-misses", "cache\\-misses / cache\\-references", "of all cache refs",
             "Cache", "The share of cache references that miss"),
     .alarms = {20, 10, 5}},
    MISS_RATE("l1d_miss_rate", "L1-dcache", "L1\\-dcache", "L1-dcache", "Cache;Default2"),
    MISS_RATE("l1i_miss_rate", "L1-icache", "L1\\-icache", "L1-icache", "Cache;Default3"),
    MISS_RATE("llc_miss_rate", "LLC", "LLC", "LL-cache", "Cache;Default2"),
    MISS_RATE("dtlb_miss_rate", "dTLB", "dTLB", "dTLB cache", "TLB;Default3"),
    MISS_RATE("itlb_miss_rate", "iTLB", "iTLB", "iTLB cache", "TLB;Default3"),
    {PERCENT("transactional_cycles", "cycles-t", "cycles\\-t / cycles", "transactional cycles", "transaction",
             "The share of cycles spent in transactions")},
    {PERCENT("aborted_cycles", "cycles-ct", "max(0, cycles\\-t - cycles\\-ct) / cycles", "aborted cycles",
             "transaction", "The share of cycles spent in transactions that aborted")},
    CYCLES_PER("transaction", "tx-start", "tx\\-start"),
    CYCLES_PER("elision", "el-start", "el\\-start"),
    {0},
};

const struct metric_definition builtin_cpi = {
    .name = "cpi",
    .anchor = "cycles",
    .formula = "cycles / instructions",
    .unit = "cycles per insn",
    .style = STYLE_RATIO,
    .description = "Cycles per instruction",
    .lower_is_better = true,
    .is_fallback = true,
};

const struct metric_definition builtin_rate = {
    .name = "_per_second",
    .formula = "event / (" CLOCK " / 1000)",
    .unit = "/sec",
    .style = STYLE_RATE,
};

const struct metric_definition builtin_per_call = {
    .name = "_per_call",
    .formula = "event / calls",
    .unit = "per call",
    .style = STYLE_PLAIN,
};
