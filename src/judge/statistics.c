#include "judge/statistics.h"

#include <math.h>
#include <sys/param.h>

#include "base/moments.h"
#include "base/real.h"

// A fifth is trimmed from each end. Of a small sample that would leave too little to estimate an error from.
enum { TRIM_DIVISOR = 5, FEWEST_TRIMMED = 10, BLOCKS = 20 };

struct estimate {
    double centre;
    double variance; // of the centre
    double degrees;
};

static size_t cut_of(size_t count, enum centre centre)
{
    return centre == CENTRE_TRIMMED && count >= FEWEST_TRIMMED ? count / TRIM_DIVISOR : 0;
}

static int ascending(const void *a, const void *b)
{
    return ORDER(*(const double *)a, *(const double *)b);
}

static double *sorted_copy(struct arena *arena, const double *values, size_t count)
{
    double *sorted = arena_copy(arena, values, count, sizeof *values);
    qsort(sorted, count, sizeof *sorted, ascending);
    return sorted;
}

// Yuen's: the trimmed mean, with its variance from the winsorized values. With no cut that is Student's.
static struct estimate estimate_of(struct arena *arena, const double *values, size_t count,
                                   enum centre centre)
{
    double *sorted = sorted_copy(arena, values, count);
    const size_t cut = cut_of(count, centre), kept = count - 2 * cut;
    for (size_t i = 0; i < cut; i++) {
        sorted[i] = sorted[cut];
        sorted[count - 1 - i] = sorted[count - 1 - cut];
    }
    const double degrees = (double)kept - 1;
    return (struct estimate){
        moments_mean(sorted + cut, kept),
        kept > 1 ? moments_squared_deviations(sorted, count) / ((double)kept * degrees) : INFINITY, degrees};
}

// Runs that follow each other are alike, so a long series counts only as a few blocks of them. It is runs
// that are trimmed, never blocks: most blocks may hold one rare slow run. Blocks only add to the error, since
// a pattern that repeats makes them all alike.
static struct estimate estimate_in_blocks(struct arena *arena, const double *values, size_t count,
                                          enum centre centre)
{
    const struct estimate of_runs = estimate_of(arena, values, count, centre);
    if (count <= BLOCKS)
        return of_runs;
    const size_t cut = cut_of(count, centre);
    const double *sorted = sorted_copy(arena, values, count);
    double *winsorized = arena_array(arena, double, count);
    for (size_t i = 0; i < count; i++) {
        const double raised = MAX(values[i], sorted[cut]);
        winsorized[i] = MIN(raised, sorted[count - 1 - cut]);
    }
    double means[BLOCKS];
    for (size_t i = 0; i < BLOCKS; i++) {
        const size_t first = i * count / BLOCKS, end = (i + 1) * count / BLOCKS;
        means[i] = moments_mean(winsorized + first, end - first);
    }
    const struct estimate of_blocks = estimate_of(arena, means, BLOCKS, CENTRE_PLAIN);
    const double kept_share = (double)(count - 2 * cut) / (double)count;
    return (struct estimate){of_runs.centre,
                             MAX(of_runs.variance, of_blocks.variance / (kept_share * kept_share)),
                             MIN(of_runs.degrees, of_blocks.degrees)};
}

static double quantile(const double *sorted, size_t count, double share)
{
    const double position = share * (double)(count - 1);
    const size_t below = (size_t)position;
    return sorted[below] + (sorted[MIN(below + 1, count - 1)] - sorted[below]) * (position - (double)below);
}

struct summary statistics_summary(const double_vec *samples, enum centre centre)
{
    const double normal_quartile_gap = 1.349;
    struct arena scratch = {0};
    const size_t count = samples->count, cut = cut_of(count, centre);
    const double *sorted = sorted_copy(&scratch, samples->items, count);
    const struct summary summary = {moments_mean(sorted + cut, count - 2 * cut),
                                    (quantile(sorted, count, 0.75) - quantile(sorted, count, 0.25)) /
                                        normal_quartile_gap,
                                    sorted[0], sorted[count - 1], moments_mean(sorted, count)};
    arena_free(&scratch);
    return summary;
}

double statistics_standard_error(const double_vec *samples, enum centre centre)
{
    struct arena scratch = {0};
    const double variance = estimate_in_blocks(&scratch, samples->items, samples->count, centre).variance;
    arena_free(&scratch);
    return MATH(sqrt)(variance);
}

// The regularized incomplete beta function, by its continued fraction (DLMF 8.17.22) and Lentz's method.
static double incomplete_beta(double x, double a, double b)
{
    enum { TERMS = 2000 };
    if (x > (a + 1) / (a + b + 2))
        return 1 - incomplete_beta(1 - x, b, a);
    double fraction = 1, upper = 1, lower = 0;
    for (int i = 1; i < TERMS; i++) {
        const double m = real_whole_part(i / 2.0);
        const double term = i % 2 ? -(a + m) * (a + b + m) * x / ((a + 2 * m) * (a + 2 * m + 1))
                                  : m * (b - m) * x / ((a + 2 * m - 1) * (a + 2 * m));
        lower = 1 / (1 + term * lower);
        upper = 1 + term / upper;
        fraction *= upper * lower;
        if (fabs(upper * lower - 1) < 1e-12)
            break;
    }
    int sign = 0;
    return MATH(exp)(a * MATH(log)(x) + b * MATH(log1p)(-x) + MATH(lgamma_r)(a + b, &sign) -
                     MATH(lgamma_r)(a, &sign) - MATH(lgamma_r)(b, &sign)) /
           (a * fraction);
}

double statistics_t_critical(double alpha, double degrees)
{
    double low = 1e-6, high = 1e12;
    while (high / low > 1 + 1e-7) {
        const double t = MATH(sqrt)(low * high);
        if (incomplete_beta(degrees / (degrees + t * t), degrees / 2, 0.5) > alpha)
            low = t;
        else
            high = t;
    }
    return high;
}

static struct interval interval_of(struct estimate estimate, double alpha)
{
    double margin = estimate.variance;
    if (estimate.variance > 0 && isfinite(estimate.variance))
        margin = statistics_t_critical(alpha, estimate.degrees) * MATH(sqrt)(estimate.variance);
    return (struct interval){estimate.centre, estimate.centre - margin, estimate.centre + margin};
}

static double lowest(const double_vec *samples)
{
    double least = INFINITY;
    vec_each (sample, samples)
        least = MIN(least, *sample);
    return least;
}

struct interval statistics_level(const double_vec *samples, enum centre centre, double alpha)
{
    struct arena scratch = {0};
    struct interval level =
        interval_of(estimate_in_blocks(&scratch, samples->items, samples->count, centre), alpha);
    arena_free(&scratch);
    if (isfinite(level.low) && lowest(samples) >= 0)
        level.low = MAX(level.low, 0);
    return level;
}

// With Welch's degrees of freedom.
static struct estimate difference(struct estimate a, struct estimate b)
{
    const double variance = a.variance + b.variance;
    return (struct estimate){b.centre - a.centre, variance,
                             variance * variance /
                                 (a.variance * a.variance / a.degrees + b.variance * b.variance / b.degrees)};
}

// A few runs of a program that varies can agree by chance. So a side that is seen to vary less than the other
// is given the other's scatter.
static void share_scatter(struct estimate *a, struct estimate *b)
{
    if (!isfinite(a->variance) || !isfinite(b->variance))
        return;
    const double scatter = MAX(a->variance * (a->degrees + 1), b->variance * (b->degrees + 1));
    a->variance = scatter / (a->degrees + 1);
    b->variance = scatter / (b->degrees + 1);
}

static struct estimate unpaired_change(struct estimate base, struct estimate other, enum centre centre)
{
    if (centre == CENTRE_PLAIN)
        share_scatter(&base, &other);
    return difference(base, other);
}

static double *transformed(struct arena *arena, const double_vec *samples, bool by_logarithm)
{
    double *values = arena_copy(arena, samples->items, samples->count, sizeof *values);
    for (size_t i = 0; by_logarithm && i < samples->count; i++)
        values[i] = MATH(log)(values[i]);
    return values;
}

static double as_percent(double change, bool is_logarithm, double base)
{
    if (is_logarithm)
        return 100 * MATH(expm1)(change);
    return change == 0 ? 0 : 100 * change / base;
}

struct interval statistics_change(const double_vec *base, const double_vec *other, bool paired,
                                  enum centre kind, double alpha)
{
    struct arena scratch = {0};
    // A busy machine slows both sides by a factor, which logarithms turn into a difference that cancels.
    const bool by_logarithm = lowest(base) > 0 && lowest(other) > 0;
    const double *a = transformed(&scratch, base, by_logarithm);
    double *b = transformed(&scratch, other, by_logarithm);
    paired = paired && base->count == other->count;
    for (size_t i = 0; paired && i < other->count; i++)
        b[i] -= a[i];
    const struct interval change =
        interval_of(paired ? estimate_of(&scratch, b, other->count, kind)
                           : unpaired_change(estimate_in_blocks(&scratch, a, base->count, kind),
                                             estimate_in_blocks(&scratch, b, other->count, kind), kind),
                    alpha);
    const double size = by_logarithm ? 1 : fabs(estimate_of(&scratch, a, base->count, kind).centre);
    arena_free(&scratch);
    // What is never negative cannot fall by more than all of itself.
    const double least = lowest(other) < 0 || lowest(base) < 0 ? -INFINITY : -100;
    const double centre = as_percent(change.centre, by_logarithm, size);
    const double low = as_percent(change.low, by_logarithm, size),
                 high = as_percent(change.high, by_logarithm, size);
    struct interval percent = {MAX(centre, least), MAX(low, least), MAX(high, least)};
    if (isinf(change.low))
        percent.low = -INFINITY;
    return percent;
}

double statistics_chance_change(const double_vec *base, size_t other_count)
{
    const double count = (double)base->count, mean = moments_mean(base->items, base->count);
    if (base->count < 2 || mean == 0)
        return 0;
    const double variance = moments_squared_deviations(base->items, base->count) / (count - 1);
    return 100 * 2 * MATH(sqrt)(variance / count + variance / (double)other_count) / fabs(mean);
}

size_t statistics_next_look(size_t rounds)
{
    return rounds + (rounds + 1) / 2;
}

// The last look gets half. The early ones share the other half as 1/2, 1/6, 1/12, …, which add up to 1.
double statistics_look_alpha(double alpha, size_t look, bool is_last)
{
    return alpha / 2 / (is_last ? 1 : (double)(look * (look + 1)));
}
