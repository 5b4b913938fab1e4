#include "unit.h"

#include <math.h>
#include <string.h>

#include "metrics/builtin.h"
#include "metrics/program.h"

static struct program link(const char *text)
{
    struct program program;
    ck_assert_msg(program_link(&arena, &(struct metric_definition){.name = "m", .formula = text}, false, NULL,
                               &program, &error),
                  "%s: %s", text, error.cause);
    return program;
}

// Every event has no value.
static double evaluate(const char *text)
{
    const struct program program = link(text);
    return program_run(&arena, &program, (double[]){NAN, NAN})[program.value];
}

START_TEST(operators_bind_as_in_perf)
{
    static const struct {
        const char *text;
        double value;
    } cases[] = {
        {"1 + 2 * 3", 7},
        {"10 - 4 - 3", 3},
        {"24 / 4 / 2", 3},
        {"-2 * --3", -6},
        {"7.9 % 4.9", 3},
        {"1 + 1 < 3", 1},
        {"0 & 1 | 1", 1},
        {"1 | 1 ^ 1", 1},
        {"2 & 4", 1},
        {"1 ^ 1 & 0", 1},
        {"1 if 0 else 2 if 0 else 3", 3},
        {"1 + 1 if 2 > 1 else 5", 2},
        {"min(3, max(1, 2))", 2},
        {"d_ratio(5, 0)", 0},
        {"1e3 + .5", 1000.5},
        {"4 if 1 else x", 4},
    };
    for (size_t i = 0; i < LENGTH(cases); i++)
        ck_assert_msg(evaluate(cases[i].text) == cases[i].value, "%s", cases[i].text);
}
END_TEST

START_TEST(no_value_never_turns_into_a_number)
{
    static const char *const cases[] = {"1 / 0",     "0 / 0", "1 / (1 / 0)",   "5 % 0", "x * 0",
                                        "max(x, 1)", "x > 1", "1 if x else 2", "NaN",   "1e308 * 10"};
    for (size_t i = 0; i < LENGTH(cases); i++)
        ck_assert_msg(isnan(evaluate(cases[i])), "%s", cases[i]);
}
END_TEST

START_TEST(names_are_unescaped_and_listed_once)
{
    const struct program program =
        link("page\\-faults:u / cpu@event\\=0x3c\\,inv@k + page\\-faults:u + (unused if 0 else 1)");
    ck_assert_uint_eq(program.operands.count, 2);
    ck_assert_str_eq(program.operands.items[0], "page-faults:u");
    ck_assert_str_eq(program.operands.items[1], "cpu/event=0x3c,inv/k");
}
END_TEST

// A sum of products, with parentheses only where a factor is itself a sum.
static const char *random_sum(int depth, double *sum)
{
    const char *text = "0";
    *sum = 0;
    for (size_t terms = 1 + random_below(3); terms; terms--) {
        const bool subtracts = random_below(2);
        double product = (double)random_below(9);
        text = arena_printf(&arena, "%s %c %g", text, subtracts ? '-' : '+', product);
        for (size_t factors = random_below(3); factors; factors--) {
            double factor = (double)random_below(9);
            text = depth && random_below(2)
                       ? arena_printf(&arena, "%s*(%s)", text, random_sum(depth - 1, &factor))
                       : arena_printf(&arena, "%s*%g", text, factor);
            product *= factor;
        }
        *sum += subtracts ? -product : product;
    }
    return text;
}

START_TEST(random_arithmetic_agrees_with_c)
{
    for (int trial = 0; trial < 500; trial++) {
        double expected = 0;
        const char *text = random_sum(3, &expected);
        ck_assert_msg(evaluate(text) == expected, "%s", text);
    }
}
END_TEST

START_TEST(a_long_formula_needs_no_deep_stack)
{
    enum { TERMS = 400000 };
    char *text = arena_alloc(&arena, TERMS + 1, 2);
    for (char *end = text; end < text + (size_t)2 * TERMS;)
        end = stpcpy(end, end == text ? " 1" : "+1");
    ck_assert(evaluate(text) == TERMS);
}
END_TEST

START_TEST(every_builtin_formula_links)
{
    for (const struct metric_definition *metric = builtin_metrics; metric->name; metric++)
        ck_assert_uint_ge(link(metric->formula).operands.count, 2);
}
END_TEST

void add_formula_tests(Suite *suite)
{
    ADD_TESTS(suite, "formulas", operators_bind_as_in_perf, no_value_never_turns_into_a_number,
              names_are_unescaped_and_listed_once, random_arithmetic_agrees_with_c,
              a_long_formula_needs_no_deep_stack, every_builtin_formula_links);
}
