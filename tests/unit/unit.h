// What the unit tests share. Check forks for each test, so each starts with these empty.
#pragma once

#include <check.h>

#undef fail // Check's, which xstat has its own of
#include "base/error.h"

extern struct arena arena;
extern struct error error;

// A seeded stream for property tests; the same on every run.
uint64_t random_word(void);
size_t random_below(size_t bound);
double random_normal(void);

void add_tests(Suite *suite, const char *name, const TTest *const *tests, size_t count);

#define ADD_TESTS(suite, name, ...)                                                                          \
    add_tests(suite, name, (const TTest *const[]){__VA_ARGS__}, LENGTH(((const TTest *const[]){__VA_ARGS__})))

void add_parser_tests(Suite *suite);
void add_formula_tests(Suite *suite);
void add_function_tests(Suite *suite);
void add_result_tests(Suite *suite);
void add_statistics_tests(Suite *suite);
void add_page_tests(Suite *suite);
void add_step_tests(Suite *suite);
void add_live_tests(Suite *suite);
void add_text_tests(Suite *suite);
