// A limit holds every row of its name. name= and --metric can give one name to different figures, which no
// one bound suits, so such a limit is refused. One figure in several places or cgroups, or named twice, is
// not. So is a limit whose unit does not suit its figure.
#pragma once

#include "judge/comparison.h"
#include "sched/plan.h"

// Against what is about to be measured.
bool limit_names_check_plan(struct arena *arena, const limit_vec *limits, const struct plan *plan,
                            struct error *error);

// A row with only a kind, a name and a context for each figure that is about to be measured.
row_vec limit_names_of_plan(struct arena *arena, const struct plan *plan);

// Against a stored result, whose figures can be told apart by their kinds, units and definitions.
bool limit_names_check_side(struct arena *arena, const limit_vec *limits, const struct side *side,
                            struct error *error);
