#include "unit.h"

#include <math.h>

#include "judge/function_changes.h"
#include "tally/functions.h"

enum { TRIALS = 100 };

struct model {
    size_t functions, runs;
    double samples;       // of the largest function in a run; the nth has an nth of that
    double machine_noise; // a standard deviation, relative, that all functions of a run share
    double factor;        // on the third function
};

// Knuth's method for a small mean, and the normal approximation for a large one.
static uint64_t random_poisson(double mean)
{
    if (mean > 50)
        return (uint64_t)fmax(0, round(mean + sqrt(mean) * random_normal()));
    uint64_t count = 0;
    for (double product = 1; (product *= (double)(random_word() >> 11) / 0x1p53) > exp(-mean);)
        count++;
    return count;
}

static struct result sampled(struct arena *memory, const struct model *model)
{
    enum { PERIOD = 500000 };
    struct function_sums sums = {0};
    for (size_t run = 0; run < model->runs; run++) {
        struct profile profile = {.event = "cpu-clock", .keeps_table = true};
        const double slowness = exp(model->machine_noise * random_normal());
        for (size_t i = 1; i <= model->functions; i++) {
            const uint64_t hits =
                random_poisson(slowness * model->samples / (double)i * (i == 3 ? model->factor : 1));
            if (hits)
                vec_push(memory, &profile.functions,
                         {.name = arena_printf(memory, "f%zu", i),
                          .file = "/app",
                          .hits = hits,
                          .weight = hits * PERIOD});
            profile.hits += hits;
            profile.weight += hits * PERIOD;
        }
        function_sums_add_run(memory, &sums, &profile);
    }
    return (struct result){.functions = function_sums_table(memory, &sums)};
}

// In how many trials some function is named; with a factor, the third function before any other.
static int trials_naming(struct model model)
{
    struct model plain = model;
    plain.factor = 1;
    int naming = 0;
    for (int trial = 0; trial < TRIALS; trial++) {
        struct arena memory = {0};
        const struct result before = sampled(&memory, &plain), after = sampled(&memory, &model);
        const struct function_changes changes = function_changes_between(&memory, &before, &after, true);
        naming +=
            changes.functions.count && (model.factor == 1 || !strcmp(changes.functions.items->name, "f3"));
        arena_free(&memory);
    }
    return naming;
}

START_TEST(identical_programs_have_no_function_named)
{
    static const struct model models[] = {{1, 2, 1000, 0.1, 1},
                                          {10, 3, 1000, 0.2, 1},
                                          {10, 30, 5, 0, 1},
                                          {100, 10, 200, 0.05, 1},
                                          {3000, 5, 300, 0.05, 1}};
    for (size_t i = 0; i < LENGTH(models); i++)
        ck_assert_int_le(trials_naming(models[i]), TRIALS * 5 / 100);
}
END_TEST

START_TEST(a_function_that_takes_half_as_long_again_comes_first)
{
    ck_assert_int_ge(trials_naming((struct model){100, 10, 600, 0.05, 1.5}), TRIALS * 95 / 100);
}
END_TEST

static struct result exact(const struct function_cost *costs, size_t count)
{
    struct function_sums sums = {0};
    struct profile profile = {.event = "instructions", .is_exact = true, .keeps_table = true};
    for (size_t i = 0; i < count; i++)
        vec_push(&arena, &profile.functions, costs[i]);
    function_sums_add_run(&arena, &sums, &profile);
    return (struct result){.functions = function_sums_table(&arena, &sums)};
}

#define RAN(path, function, count)                                                                           \
    {                                                                                                        \
        .name = (function), .file = (path), .weight = (count)                                                \
    }

START_TEST(files_match_across_versions_and_names)
{
    static const struct function_cost before[] = {
        RAN("/a/old", "main", 5),         RAN("/a/old", "init", 1),       RAN("/a/libz.so.1.2", NULL, 7),
        RAN("/a/libx-1f.so", "init", 20), RAN("/a/libx-1f.so", "x", 100), RAN("[kernel]", "clear", 3)};
    static const struct function_cost after[] = {
        RAN("/b/libx-2e.so", "init", 20), RAN("/b/libx-2e.so", "x", 104), RAN("/b/libz.so.1.3", NULL, 7),
        RAN("/b/new", "init", 1),         RAN("/b/new", "main", 5),       RAN("[kernel]", "clear", 3)};
    const struct result old = exact(before, LENGTH(before)), new = exact(after, LENGTH(after));
    const struct function_changes changes = function_changes_between(&arena, &old, &new, false);
    ck_assert_uint_eq(changes.functions.count, 1);
    ck_assert_str_eq(changes.functions.items->name, "x");
    ck_assert_str_eq(changes.functions.items->file, "libx-2e.so");
}
END_TEST

// 0, 6 and 0 have the mean 2, and squared deviations of 24.
START_TEST(a_run_without_the_function_counts_as_0)
{
    struct function_sums sums = {0};
    struct function_cost cost = RAN("/app", "f", 6);
    for (size_t run = 0; run < 3; run++)
        function_sums_add_run(
            &arena, &sums,
            &(struct profile){.event = "e", .keeps_table = true, .functions = {&cost, run == 1, 1}});
    const struct function_count *function = function_sums_table(&arena, &sums)->files.items->functions.items;
    ck_assert_double_eq(function->count, 2);
    ck_assert_double_eq_tol(function->spread, sqrt(12), 1e-9);
    function_sums_add_run(&arena, &sums, NULL);
    ck_assert_ptr_null(function_sums_table(&arena, &sums));
}
END_TEST

void add_function_tests(Suite *suite)
{
    ADD_TESTS(suite, "functions", identical_programs_have_no_function_named,
              a_function_that_takes_half_as_long_again_comes_first, files_match_across_versions_and_names,
              a_run_without_the_function_counts_as_0);
}
