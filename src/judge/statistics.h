// Estimates from a figure's samples, its value in each run, that stand up to outliers, drift and samples that
// never vary. Every function needs at least one sample, and no NAN. docs/statistics.md gives the method.
#pragma once

#include "base/arena.h"

#define STATISTICS_ALPHA 0.05

// Too few samples give an interval from minus to plus infinity.
struct interval {
    double centre, low, high;
};

// Trimming suits what a machine measures, whose outliers may be the machine's. A simulator's are the
// program's.
enum centre { CENTRE_TRIMMED, CENTRE_PLAIN };

struct summary {
    double centre;
    double spread; // a standard deviation, judged from the quartiles
    double min, max;
    double mean; // of all the samples
};

struct summary statistics_summary(const double_vec *samples, enum centre centre);

// Of the centre; infinite for one sample.
double statistics_standard_error(const double_vec *samples, enum centre centre);

// The value that Student's t exceeds, on either side, with probability `alpha`.
double statistics_t_critical(double alpha, double degrees);

// Each interval misses the truth with probability `alpha`.
struct interval statistics_level(const double_vec *samples, enum centre centre, double alpha);

// The change from `base` to `other`, in percent. Paired samples were taken in turns, one of each to a round.
struct interval statistics_change(const double_vec *base, const double_vec *other, bool paired,
                                  enum centre kind, double alpha);

// How far, in percent, the mean of further samples like `base` may be from its own by chance: two standard
// errors.
double statistics_chance_change(const double_vec *base, size_t other_count);

// When to look at growing samples, and with what alpha, so that all looks together stay within `alpha`.
size_t statistics_next_look(size_t rounds);
double statistics_look_alpha(double alpha, size_t look, bool is_last);
