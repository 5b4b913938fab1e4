// The #constants of formulas, such as #num_cores and #smt_on: facts about the machine and the target, each
// worked out on first use. Set the first three fields and leave the rest zero.
#pragma once

#include "machine/machine.h"

struct constants {
    struct machine *machine;
    bool core_wide; // every hardware thread of each core is counted
    bool on_cpus;   // CPUs are counted, not tasks
    struct map index;
    double_vec values;
};

// The value is NAN where the machine does not tell it. A metric that `is_filtered` by a context covers only a
// part of each thread's work.
bool constants_find(struct constants *constants, bool is_filtered, const struct pmu *core_type,
                    const char *name, double *value, struct error *error);
