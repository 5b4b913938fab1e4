// Records how a metric was computed, so that a merge can compute it again from the totals of its inputs.
#pragma once

#include "result/merged.h"
#include "tally/tally.h"

// The arguments are those of figure_of_metric.
const struct recipe *recipe_of_metric(struct arena *arena, const struct tally *tally, size_t unit,
                                      size_t index, const struct pmu *part);
