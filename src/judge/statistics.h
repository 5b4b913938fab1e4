// Estimates from a figure's samples, its value in each run, that stand up to outliers, drift and samples that
// never vary. Every function needs at least one sample, and no NAN. docs/statistics.md gives the method.
#pragma once

#include "base/arena.h"

#define STATISTICS_ALPHA 0.05

// Too few samples give an interval from minus to plus infinity.
struct interval {
    double centre, low, high;
};

struct summary {
    double centre; // the trimmed mean
    double spread; // a standard deviation, judged from the quartiles
    double min, max;
};

struct summary statistics_summary(const double_vec *samples);

// The value that Student's t exceeds, on either side, with probability `alpha`.
double statistics_t_critical(double alpha, double degrees);

// Each interval misses the truth with probability `alpha`.
struct interval statistics_level(const double_vec *samples, double alpha);

// The change from `base` to `other`, in percent. Paired samples were taken in turns, one of each to a round.
struct interval statistics_change(const double_vec *base, const double_vec *other, bool paired, double alpha);

// When to look at growing samples, and with what alpha, so that all looks together stay within `alpha`.
size_t statistics_next_look(size_t rounds);
double statistics_look_alpha(double alpha, size_t look, bool is_last);
