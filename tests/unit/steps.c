// False and missed steps, by seeded simulation. With STEPS_VERBOSE set, the rates of docs/history.md are
// printed.
#include "unit.h"

#include <math.h>
#include <stdio.h>

#include "judge/steps.h"

enum { TRIALS = 400, FIGURES = 10 };

// Sizes are in percent.
struct world {
    const char *name;
    size_t results, runs;
    double run_noise, result_noise; // of each run, and of all runs of one result together
    double spikes;                  // how many results in a hundred take half as long again
    double creep;                   // from each result to the next
    double step;
    size_t at;
    enum centre centre;
};

static step_vec steps_in(struct arena *scratch, const struct world *world)
{
    struct level *levels = arena_array(scratch, struct level, world->results);
    for (size_t i = 0; i < world->results; i++) {
        double level = 1e4 * (100 + world->creep * (double)i + (i >= world->at ? world->step : 0));
        level *= 1 + world->result_noise * random_normal() / 100;
        if (i && i + 1 < world->results && (double)random_below(100) < world->spikes)
            level *= 1.5;
        levels[i].result = i;
        for (size_t run = 0; run < world->runs; run++)
            vec_push(scratch, &levels[i].samples, level * (1 + world->run_noise * random_normal() / 100));
    }
    return steps_find(scratch, levels, world->results, world->centre, STATISTICS_ALPHA / FIGURES);
}

struct rates {
    size_t found, invented; // trials with the true step, and with any other
};

static struct rates rates_in(const struct world *world)
{
    struct rates rates = {0};
    for (size_t trial = 0; trial < TRIALS; trial++) {
        struct arena scratch = {0};
        const step_vec steps = steps_in(&scratch, world);
        bool is_found = false;
        vec_each (step, &steps)
            is_found |=
                world->step != 0 && labs((long)step->result - (long)world->at) <= (step->is_near ? 2 : 0);
        rates.found += is_found;
        rates.invented += steps.count > is_found;
        arena_free(&scratch);
    }
    if (getenv("STEPS_VERBOSE"))
        printf("%s: found %zu, invented %zu of %d\n", world->name, rates.found, rates.invented, TRIALS);
    fflush(stdout);
    return rates;
}

START_TEST(noise_and_creep_are_no_steps)
{
    static const struct world worlds[] = {
        {"3 results", 3, 10, .run_noise = 2, .result_noise = 1},
        {"6 results", 6, 10, .run_noise = 2, .result_noise = 1},
        {"30 results", 30, 10, .run_noise = 2, .result_noise = 1},
        {"200 results", 200, 5, .run_noise = 2, .result_noise = 1},
        {"results differ more than runs", 30, 10, .run_noise = 1, .result_noise = 5},
        {"single runs", 30, 1, .run_noise = 2},
        {"rare slow results", 30, 10, .run_noise = 2, .result_noise = 1, .spikes = 2},
        {"slow creep", 60, 10, .run_noise = 2, .result_noise = 1, .creep = 0.3},
        {"fast creep", 30, 10, .run_noise = 2, .result_noise = 1, .creep = 3},
        {"simulated, varying", 30, 5, .run_noise = 0.1, .centre = CENTRE_PLAIN},
        {"simulated, varying, creep", 30, 5, .run_noise = 0.1, .creep = 0.2, .centre = CENTRE_PLAIN},
    };
    for (size_t i = 0; i < LENGTH(worlds); i++)
        ck_assert_msg(rates_in(&worlds[i]).invented <= TRIALS / 20, "%s", worlds[i].name);
}
END_TEST

START_TEST(steps_are_found_where_they_are)
{
    static const struct world worlds[] = {
        {"20% in 3 results", 3, 10, .run_noise = 2, .result_noise = 1, .step = 20, .at = 1},
        {"15% in 8 results", 8, 10, .run_noise = 2, .result_noise = 1, .step = 15, .at = 5},
        {"5% in 30 results", 30, 10, .run_noise = 2, .result_noise = 1, .step = 5, .at = 17},
        {"-5% in 200 results", 200, 10, .run_noise = 2, .result_noise = 1, .step = -5, .at = 60},
        {"15% in the last of 30", 30, 10, .run_noise = 2, .result_noise = 1, .step = 15, .at = 29},
        {"15% in a creep", 30, 10, .run_noise = 2, .result_noise = 1, .creep = 0.3, .step = 15, .at = 9},
        {"10% in single runs", 30, 1, .run_noise = 2, .step = 10, .at = 12},
        {"0.5% simulated", 10, 5, .run_noise = 0.1, .step = 0.5, .at = 4, .centre = CENTRE_PLAIN},
    };
    for (size_t i = 0; i < LENGTH(worlds); i++) {
        const struct rates rates = rates_in(&worlds[i]);
        ck_assert_msg(rates.found >= TRIALS * 4 / 5 && rates.invented <= TRIALS / 20, "%s", worlds[i].name);
    }
}
END_TEST

START_TEST(an_exact_count_steps_by_any_amount_unless_it_creeps)
{
    struct world world = {"", 20, 2, .step = 1e-4, .at = 7, .centre = CENTRE_PLAIN};
    step_vec steps = steps_in(&arena, &world);
    ck_assert(steps.count == 1 && steps.items->result == 7 && !steps.items->is_near);
    ck_assert_double_eq_tol(steps.items->after - steps.items->before, 1, 1e-6);

    world.creep = 0.1;
    ck_assert_uint_eq(steps_in(&arena, &world).count, 0);
    world.step = 1;
    steps = steps_in(&arena, &world);
    ck_assert(steps.count == 1 && steps.items->result == 7);
}
END_TEST

void add_step_tests(Suite *suite)
{
    ADD_TESTS(suite, "steps", noise_and_creep_are_no_steps, steps_are_found_where_they_are,
              an_exact_count_steps_by_any_amount_unless_it_creeps);
}
