// Each function's own cost and its calls, summed over callgrind's dumps.
#pragma once

#include "engine/profile.h"
#include "engine/setup.h"
#include "engine/valgrind/callgrind.h"

struct dumped_function {
    struct function_cost cost;
    bool has_run; // while counting was on
};

// A zeroed one is empty and ready.
struct function_costs {
    VEC(struct dumped_function) functions;
    struct map index;
};

// Adds a dump that callgrind_add has accepted.
void function_costs_add(struct arena *arena, const struct setup *setup, const char *text,
                        struct function_costs *costs);

// NULL, with a note, if the functions do not add up to the dumps' totals.
const struct profile *function_costs_profile(struct arena *arena, const struct setup *setup,
                                             const struct function_costs *costs,
                                             const struct callgrind_sums *sums);
