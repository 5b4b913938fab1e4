#include "unit.h"

#include <math.h>

#include "judge/stopping.h"
#include "tally/samples.h"

#define SAMPLES(...)                                                                                         \
    (&(double_vec){.items = (double[]){__VA_ARGS__}, .count = LENGTH(((double[]){__VA_ARGS__}))})

// Two-sided critical values of Student's t, as any statistics handbook prints them.
START_TEST(t_agrees_with_the_published_table)
{
    static const double table[][3] = {
        {0.05, 1, 12.706},  {0.05, 2, 4.303},   {0.05, 5, 2.571},   {0.05, 10, 2.228}, {0.05, 30, 2.042},
        {0.05, 120, 1.980}, {0.05, 1e5, 1.960}, {0.10, 7, 1.895},   {0.01, 1, 63.657}, {0.01, 9, 3.250},
        {0.01, 60, 2.660},  {0.001, 4, 8.610},  {0.001, 20, 3.850},
    };
    for (size_t i = 0; i < LENGTH(table); i++)
        ck_assert_double_eq_tol(statistics_t_critical(table[i][0], table[i][1]), table[i][2], 0.0006);
}
END_TEST

// Trimmed: 3 to 8, mean 5.5. Winsorized: 3 3 3 4 5 6 7 8 8 8, squares 42.5. The error is sqrt(42.5 / 30),
// with 5 degrees.
START_TEST(an_interval_agrees_with_a_hand_calculation)
{
    const struct interval level = statistics_level(SAMPLES(1, 2, 3, 4, 5, 6, 7, 8, 9, 1000), 0.05);
    ck_assert_double_eq(level.centre, 5.5);
    ck_assert_double_eq_tol(level.high - level.centre, 2.571 * sqrt(42.5 / 30), 0.001);
    ck_assert_double_eq_tol(samples_noise_percent(SAMPLES(1000, 2000, 3000)), 50 / sqrt(3), 1e-9);
}
END_TEST

START_TEST(exact_counts_zeros_and_single_runs)
{
    const struct interval exact =
        statistics_change(SAMPLES(1000, 1000), SAMPLES(1005, 1005, 1005), false, 0.05);
    ck_assert(exact.low == exact.high && fabs(exact.low - 0.5) < 1e-9);
    ck_assert(statistics_change(SAMPLES(0, 0), SAMPLES(0, 0), true, 0.05).high == 0);
    ck_assert(statistics_change(SAMPLES(0, 0), SAMPLES(3, 3), true, 0.05).low == INFINITY);
    const struct interval single = statistics_change(SAMPLES(5), SAMPLES(9, 9, 9), false, 0.05);
    ck_assert(single.low == -INFINITY && single.high == INFINITY);
}
END_TEST

// 2% noise, with one run in twenty taking up to twice as long.
static double noisy(double level)
{
    return level * (1 + 0.02 * random_normal()) *
           (random_below(20) ? 1 : 1 + (double)random_below(100) / 100);
}

START_TEST(intervals_cover_the_truth_95_times_in_100)
{
    enum { TRIALS = 2000, RUNS = 30 };
    for (int paired = 0; paired <= 1; paired++) {
        int covered = 0;
        for (int trial = 0; trial < TRIALS; trial++) {
            double a[RUNS], b[RUNS];
            for (int i = 0; i < RUNS; i++) {
                const double drift = paired ? 1 + i * 0.01 : 1;
                a[i] = noisy(100 * drift);
                b[i] = noisy(103 * drift);
            }
            const struct interval change =
                statistics_change(&(double_vec){a, RUNS, RUNS}, &(double_vec){b, RUNS, RUNS}, paired, 0.05);
            covered += change.low <= 3 && 3 <= change.high;
        }
        ck_assert_msg(covered > TRIALS * 0.93 && covered < TRIALS * 0.985, "%d of %d", covered, TRIALS);
    }
}
END_TEST

enum { ROUNDS = 100 };

// Two commands, timed in turns, and the limit on the second.
struct timings {
    double samples[2][ROUNDS];
    size_t rounds;
    limit_vec limits;
};

static struct comparison judge_timings(void *context, struct arena *scratch, double alpha)
{
    struct timings *timings = context;
    struct comparison comparison = {.limits = timings->limits, .paired = true, .alpha = alpha};
    for (size_t side = 0; side < 2; side++) {
        struct result *result = arena_new(scratch, struct result);
        vec_push(scratch, &result->rows,
                 {.key = {.kind = ROW_EVENT, .scope = ROW_ALL, .name = "duration_time", .context = ROW_ALL},
                  .traits = {.identity = IDENTITY_WALL_TIME, .dimension = DIMENSION_NANOSECONDS},
                  .unit = "ns",
                  .samples = {.items = timings->samples[side], .count = timings->rounds}});
        vec_push(scratch, &comparison.sides, {result, "command"});
    }
    comparison_judge(scratch, &comparison);
    return comparison;
}

// The verdict when the stopping rule ends a trial whose rounds take a second each, with a budget for 100.
static enum verdict verdict_on(double true_change, const char *limit_text)
{
    struct arena scratch = {0};
    struct timings timings = {.limits = {.items = &(struct limit){0}, .count = 1}};
    ck_assert(limit_parse(&scratch, limit_text, true, timings.limits.items, &error));
    struct stopping stopping = stopping_new(0, ROUNDS, false);
    do {
        ck_assert_uint_lt(timings.rounds, ROUNDS);
        timings.samples[0][timings.rounds] = noisy(100);
        timings.samples[1][timings.rounds++] = noisy(100 + true_change);
    } while (!stopping_is_due(&stopping, (struct progress){timings.rounds, (double)timings.rounds, 1},
                              judge_timings, &timings));
    const enum verdict verdict = judge_timings(&timings, &scratch, stopping.alpha).verdict;
    arena_free(&scratch);
    return verdict;
}

// With the truth right on the limit, any verdict but "inconclusive" is a false one.
START_TEST(stopping_early_does_not_inflate_false_alarms)
{
    enum { TRIALS = 1000 };
    int alarms = 0, catches = 0;
    for (int trial = 0; trial < TRIALS; trial++) {
        alarms += verdict_on(0, "duration_time=0%") != VERDICT_INCONCLUSIVE;
        catches += verdict_on(5, "duration_time=+2%") == VERDICT_BROKEN;
    }
    ck_assert_int_le(alarms, TRIALS * 5 / 100);
    ck_assert_int_ge(catches, TRIALS * 99 / 100);
}
END_TEST

void add_statistics_tests(Suite *suite)
{
    ADD_TESTS(suite, "statistics", t_agrees_with_the_published_table,
              an_interval_agrees_with_a_hand_calculation, exact_counts_zeros_and_single_runs,
              intervals_cover_the_truth_95_times_in_100, stopping_early_does_not_inflate_false_alarms);
}
