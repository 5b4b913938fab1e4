// A comparison's figures through all the results from its first side to its last. Each figure has a trend: a
// point in each result, or a gap and its reason, and the steps at which its level jumped.
#pragma once

#include "judge/comparison.h"
#include "judge/steps.h"

enum { HISTORY_FEWEST = 3 };

struct trend_point {
    const struct row *row; // NULL in a gap
    const char *gap;       // why there is no point; it does not name the result
    struct summary summary;
};

struct trend {
    struct trend_point *points; // by result
    size_t valued;              // how many are not gaps
    step_vec steps;             // the largest first
};

struct history {
    VEC(struct side) sides; // oldest first
    struct trend *trends;   // by figure of the comparison
};

// For a comparison that has been judged; NULL with fewer than HISTORY_FEWEST sides. A side's result may be
// NULL, as for a benchmark that one file of a suite lacks. The results must last as long as the history.
const struct history *history_make(struct arena *arena, const struct comparison *comparison,
                                   const struct side *sides, size_t count);

// NULL if the comparison has no history, or the figure no point in it.
const struct trend *history_trend(const struct comparison *comparison, const struct compared_figure *figure);

enum direction step_direction(const struct step *step, const struct compared_figure *figure);
