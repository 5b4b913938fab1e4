// The figures that come from clocks and the kernel's accounting rather than from counters.
#pragma once

#include "perf/negotiate.h"
#include "process/workload.h"

struct accounts {
    int64_t elapsed_ns;
    struct cpu_times times;
    bool times_missing;
};

struct accounting {
    const struct plan *plan;
    size_t pass;
    const struct workload *workload; // or NULL
    bool is_whole;                   // counting covers the command's whole life, with its children
    struct notes *notes;
    struct accounts last, recent, total;
};

// These two mirror counters_collect and counters_take.
void accounting_collect(struct accounting *accounting, int64_t now_ns, bool keep);
void accounting_take(struct accounting *accounting, struct arena *arena, bool whole_run,
                     const struct open_state *states, struct counter_readings *readings);
