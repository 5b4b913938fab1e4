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
    const struct interval level =
        statistics_level(SAMPLES(1, 2, 3, 4, 5, 6, 7, 8, 9, 1000), CENTRE_TRIMMED, 0.05);
    ck_assert_double_eq(level.centre, 5.5);
    ck_assert_double_eq_tol(level.high - level.centre, 2.571 * sqrt(42.5 / 30), 0.001);
    ck_assert_double_eq_tol(samples_noise_percent(SAMPLES(1000, 2000, 3000)), 50 / sqrt(3), 1e-9);
}
END_TEST

START_TEST(exact_counts_zeros_and_single_runs)
{
    const struct interval exact =
        statistics_change(SAMPLES(1000, 1000), SAMPLES(1005, 1005, 1005), false, CENTRE_TRIMMED, 0.05);
    ck_assert(exact.low == exact.high && fabs(exact.low - 0.5) < 1e-9);
    ck_assert(statistics_change(SAMPLES(0, 0), SAMPLES(0, 0), true, CENTRE_TRIMMED, 0.05).high == 0);
    ck_assert(statistics_change(SAMPLES(0, 0), SAMPLES(3, 3), true, CENTRE_TRIMMED, 0.05).low == INFINITY);
    const struct interval single =
        statistics_change(SAMPLES(5), SAMPLES(9, 9, 9), false, CENTRE_TRIMMED, 0.05);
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
            const struct interval change = statistics_change(
                &(double_vec){a, RUNS, RUNS}, &(double_vec){b, RUNS, RUNS}, paired, CENTRE_TRIMMED, 0.05);
            covered += change.low <= 3 && 3 <= change.high;
        }
        ck_assert_msg(covered > TRIALS * 0.93 && covered < TRIALS * 0.985, "%d of %d", covered, TRIALS);
    }
}
END_TEST

enum { ROUNDS = 100, MOST_ROUNDS = 400, TRIALS = 1000 };

// Two series of one figure, and the limit on the second.
struct timings {
    double samples[2][MOST_ROUNDS];
    size_t rounds[2];
    bool is_simulated; // a stored baseline and a count; else two commands that are timed in turns
    limit_vec limits;
};

static struct comparison judge_timings(void *context, struct arena *scratch, double alpha)
{
    struct timings *timings = context;
    struct comparison comparison = {
        .limits = timings->limits, .paired = !timings->is_simulated, .alpha = alpha};
    for (size_t side = 0; side < 2 && timings->rounds[side]; side++) {
        struct result *result = arena_new(scratch, struct result);
        struct row row = {.key = {.kind = ROW_EVENT, .scope = ROW_ALL, .name = "x", .context = ROW_ALL},
                          .status = STATUS_SIMULATED,
                          .unit = "",
                          .samples = {.items = timings->samples[side], .count = timings->rounds[side]}};
        if (!timings->is_simulated) {
            row.status = STATUS_COUNTED;
            row.traits = (struct traits){.identity = IDENTITY_WALL_TIME, .dimension = DIMENSION_NANOSECONDS};
        }
        result->runs = timings->rounds[side];
        result->is_stored = timings->is_simulated && side == 0 && timings->rounds[1];
        vec_push(scratch, &result->rows, row);
        vec_push(scratch, &comparison.sides, {result, "command"});
    }
    comparison_judge(scratch, &comparison);
    return comparison;
}

static void set_limit(struct timings *timings, struct arena *scratch, const char *text)
{
    struct limit limit;
    ck_assert(limit_parse(scratch, text, true, &limit, &error));
    vec_push(scratch, &timings->limits, limit);
}

// The verdict when the stopping rule ends a trial whose rounds take a second each, with a budget for 100.
// Every seventh run of the second command takes `stall` more.
static enum verdict verdict_on(double true_change, double stall, const char *limit_text)
{
    struct arena scratch = {0};
    struct timings timings = {0};
    set_limit(&timings, &scratch, limit_text);
    struct stopping stopping = stopping_new(0, ROUNDS, SCATTER_OF_MACHINE);
    const size_t phase = random_below(7);
    size_t rounds = 0;
    do {
        ck_assert_uint_lt(rounds, ROUNDS);
        timings.samples[0][rounds] = noisy(100);
        timings.samples[1][rounds] = noisy(100 + true_change) + (rounds % 7 == phase ? stall : 0);
        timings.rounds[0] = timings.rounds[1] = ++rounds;
    } while (
        !stopping_is_due(&stopping, (struct progress){rounds, (double)rounds, 1}, judge_timings, &timings));
    const enum verdict verdict = judge_timings(&timings, &scratch, stopping.alpha).verdict;
    arena_free(&scratch);
    return verdict;
}

// With the truth right on the limit, any verdict but "inconclusive" is a false one.
START_TEST(stopping_early_does_not_inflate_false_alarms)
{
    int alarms = 0;
    for (int trial = 0; trial < TRIALS; trial++)
        alarms += verdict_on(0, 0, "x=0%") != VERDICT_INCONCLUSIVE;
    ck_assert_int_le(alarms, TRIALS * 5 / 100);
}
END_TEST

START_TEST(a_noisy_machine_passes_the_same_and_catches_5_percent)
{
    int same[VERDICT_BROKEN + 1] = {0}, catches = 0;
    for (int trial = 0; trial < TRIALS; trial++) {
        same[verdict_on(0, 0, "x=+2%")]++;
        catches += verdict_on(5, 0, "x=+2%") == VERDICT_BROKEN;
    }
    ck_assert_int_le(same[VERDICT_BROKEN], TRIALS / 500);
    ck_assert_int_ge(same[VERDICT_PASS], TRIALS * 95 / 100);
    ck_assert_int_eq(catches, TRIALS);
}
END_TEST

// Each of 130 rounds in ten seconds varies by 7%, as on a machine with several times more work than CPUs.
START_TEST(an_overloaded_machine_gets_the_time_to_pass_the_same)
{
    int passes = 0;
    for (int trial = 0; trial < TRIALS; trial++) {
        struct timings timings = {0};
        set_limit(&timings, &arena, "x=+2%");
        struct stopping stopping = stopping_new(0, 0, SCATTER_OF_MACHINE);
        size_t rounds = 0;
        do {
            ck_assert_uint_lt(rounds, MOST_ROUNDS);
            for (size_t side = 0; side < 2; side++)
                timings.samples[side][rounds] = 100 * exp(0.07 * random_normal());
            timings.rounds[0] = timings.rounds[1] = ++rounds;
        } while (!stopping_is_due(&stopping, (struct progress){rounds, (double)rounds / 13, 1.0 / 13},
                                  judge_timings, &timings));
        passes += judge_timings(&timings, &arena, stopping.alpha).verdict == VERDICT_PASS;
    }
    ck_assert_int_ge(passes, TRIALS * 90 / 100);
}
END_TEST

// The true means are 157 and 200.
START_TEST(rare_slow_runs_never_pass)
{
    for (int trial = 0; trial < TRIALS / 5; trial++) {
        ck_assert_int_ne(verdict_on(0, 400, "x=+2%"), VERDICT_PASS);
        ck_assert_int_ne(verdict_on(0, 700, "x=190"), VERDICT_PASS);
    }
}
END_TEST

// Simulates a program that does `swing` percent more in half of all seconds. Returns the final alpha.
static double run_seeded(struct timings *timings, size_t side, double level, double swing)
{
    struct stopping stopping = stopping_new(0, 0, SCATTER_OF_PROGRAM);
    double seconds = 0, extra = swing * (double)random_below(2);
    for (;;) {
        timings->samples[side][timings->rounds[side]++] = level + extra;
        if (stopping_is_due(&stopping, (struct progress){timings->rounds[side], seconds, 0.01}, judge_timings,
                            timings))
            return stopping.alpha;
        if (stopping_needs_new_second(&stopping)) {
            seconds++;
            extra = swing * (double)random_below(2);
        }
    }
}

static enum verdict verdict_on_seeded(double true_change, double swing, size_t *rounds)
{
    struct arena scratch = {0};
    struct timings timings = {.is_simulated = true};
    run_seeded(&timings, 0, 100, swing);
    set_limit(&timings, &scratch, "x=+2%");
    const double alpha = run_seeded(&timings, 1, 100 + true_change, swing);
    const enum verdict verdict = judge_timings(&timings, &scratch, alpha).verdict;
    *rounds = timings.rounds[1];
    arena_free(&scratch);
    return verdict;
}

START_TEST(a_clock_seeded_program_gets_no_confident_wrong_verdict)
{
    int alarms = 0, misses = 0;
    size_t rounds = 0;
    for (int trial = 0; trial < TRIALS; trial++) {
        alarms += verdict_on_seeded(0, 7, &rounds) == VERDICT_BROKEN;
        misses += verdict_on_seeded(5, 7, &rounds) == VERDICT_PASS;
    }
    ck_assert_int_le(alarms, TRIALS / 100);
    ck_assert_int_le(misses, TRIALS * 25 / 1000);
    ck_assert_int_eq(verdict_on_seeded(2.1, 0, &rounds), VERDICT_BROKEN);
    ck_assert_int_eq(verdict_on_seeded(1.9, 0, &rounds), VERDICT_PASS);
    ck_assert_uint_eq(rounds, 2);
}
END_TEST

// Under load, and with the alpha that each of ten figures gets.
START_TEST(five_runs_that_are_each_eight_times_slower_are_slower)
{
    int clear = 0;
    for (int trial = 0; trial < TRIALS; trial++) {
        double a[5], b[5];
        for (size_t i = 0; i < LENGTH(a); i++) {
            a[i] = exp(0.3 * random_normal());
            b[i] = 8 * exp(0.3 * random_normal());
        }
        clear +=
            statistics_change(&(double_vec){a, 5, 5}, &(double_vec){b, 5, 5}, true, CENTRE_TRIMMED, 0.005)
                .low > 0;
    }
    ck_assert_int_ge(clear, TRIALS * 98 / 100);
}
END_TEST

void add_statistics_tests(Suite *suite)
{
    ADD_TESTS(suite, "statistics", t_agrees_with_the_published_table,
              an_interval_agrees_with_a_hand_calculation, exact_counts_zeros_and_single_runs,
              intervals_cover_the_truth_95_times_in_100, stopping_early_does_not_inflate_false_alarms,
              a_noisy_machine_passes_the_same_and_catches_5_percent, rare_slow_runs_never_pass,
              an_overloaded_machine_gets_the_time_to_pass_the_same,
              a_clock_seeded_program_gets_no_confident_wrong_verdict,
              five_runs_that_are_each_eight_times_slower_are_slower);
}
