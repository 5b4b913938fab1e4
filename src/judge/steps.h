// Finds where a figure's level jumped in a sequence of results. A jump is a step if it exceeds the noise, of
// the runs and between the results, and is not just more of a steady creep. docs/history.md gives the method.
#pragma once

#include "judge/statistics.h"

// A figure in one result.
struct level {
    size_t result; // its place in the history, which may have gaps
    double_vec samples;
};

struct step {
    size_t previous, result; // the last result at the old level, and the first at the new
    double before, after;
    bool is_near; // the noise leaves open whether it was this result or one close by
};

typedef VEC(struct step) step_vec;

// In the order of the results. `alpha` is the chance of finding any where there is only noise.
step_vec steps_find(struct arena *arena, const struct level *levels, size_t count, enum centre centre,
                    double alpha);

// In percent; infinite from 0.
double step_change(const struct step *step);
