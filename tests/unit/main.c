#include <math.h>

#include "unit.h"

struct arena arena;
struct error error;

// SplitMix64.
uint64_t random_word(void)
{
    static uint64_t state = 2027;
    uint64_t word = state += UINT64_C(0x9e3779b97f4a7c15);
    word = (word ^ word >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    word = (word ^ word >> 27) * UINT64_C(0x94d049bb133111eb);
    return word ^ word >> 31;
}

size_t random_below(size_t bound)
{
    return random_word() % bound;
}

// Box and Muller's transform.
double random_normal(void)
{
    const double a = ((double)(random_word() >> 11) + 1) / 0x1p53, b = (double)(random_word() >> 11) / 0x1p53;
    return sqrt(-2 * log(a)) * cos(2 * M_PI * b);
}

void add_tests(Suite *suite, const char *name, const TTest *const *tests, size_t count)
{
    TCase *cases = tcase_create(name);
    tcase_set_timeout(cases, 120);
    for (size_t i = 0; i < count; i++)
        tcase_add_test(cases, tests[i]);
    suite_add_tcase(suite, cases);
}

int main(void)
{
    Suite *suite = suite_create("xstat");
    add_parser_tests(suite);
    add_formula_tests(suite);
    add_function_tests(suite);
    add_result_tests(suite);
    add_statistics_tests(suite);
    add_page_tests(suite);
    add_step_tests(suite);
    add_live_tests(suite);
    add_text_tests(suite);
    SRunner *runner = srunner_create(suite);
    srunner_run_all(runner, CK_ENV);
    const int failures = srunner_ntests_failed(runner);
    srunner_free(runner);
    return failures > 0;
}
