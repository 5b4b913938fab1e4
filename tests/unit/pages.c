// The page of a large suite, which would take long to measure. tests/html.bats has the other pages.
#include "unit.h"

#include <math.h>
#include <string.h>

#include "report/html.h"

enum { BENCHMARKS = 1000, CHANGED = 400 };

static const char hostile[] = "</td><script>\"'&";

static struct side side_with(double instructions)
{
    static const string_vec no_notes;
    struct result *result = arena_new(&arena, struct result);
    struct row row = {
        .key = {.scope = ROW_ALL, .name = "instructions", .context = "user"},
        .status = STATUS_SIMULATED,
        .unit = "",
        .value = instructions,
    };
    *result = (struct result){.notes = &no_notes, .runs = 2, .time = NAN};
    for (size_t run = 0; run < result->runs; run++)
        vec_push(&arena, &row.samples, instructions);
    vec_push(&arena, &result->rows, row);
    return (struct side){result, hostile};
}

static struct suite_entry entry_with(size_t rise, const struct function_changes *changes)
{
    struct suite_entry entry = {.name = arena_printf(&arena, "%s %zu.", hostile, rise),
                                .comparison.alpha = STATISTICS_ALPHA};
    struct limit limit;
    ck_assert(limit_parse(&arena, "instructions=+1%", true, &limit, &error));
    vec_push(&arena, &entry.comparison.limits, limit);
    vec_push(&arena, &entry.comparison.sides, side_with(100));
    vec_push(&arena, &entry.comparison.sides, side_with(100 + (double)rise));
    comparison_judge(&arena, &entry.comparison);
    entry.comparison.function_changes = changes;
    return entry;
}

static size_t occurrences(const char *text, const char *part)
{
    size_t count = 0;
    for (; (text = strstr(text, part)); text++)
        count++;
    return count;
}

START_TEST(a_thousand_benchmarks_stay_one_usable_page)
{
    struct function_changes changes[] = {{0}, {.event = hostile, .is_exact = true}};
    vec_push(&arena, &changes[1].functions, {hostile, hostile, FUNCTION_CHANGED, 10, 50, 1, 5, NULL, NULL});
    vec_push(&arena, &changes[1].functions, {"removed", hostile, FUNCTION_GONE, 20, 0, 1, 0, NULL, NULL});
    struct suite_verdict suite = {.name = hostile, .baseline = hostile};
    for (size_t i = 1; i <= BENCHMARKS; i++)
        vec_push(&arena, &suite.entries, entry_with(i <= CHANGED ? i : 0, changes));
    vec_push(&arena, &suite.entries, {.name = "crashes", .standing = STANDING_FAILED, .reason = hostile});
    suite_judge(&arena, &suite);

    char *page = NULL;
    size_t size = 0;
    const struct report report = {.out = open_memstream(&page, &size)};
    html_write_suite(&report, &suite);
    fclose(report.out);

    ck_assert_uint_lt(size, 1 << 20);
    ck_assert_uint_eq(occurrences(page, "<script"), 0);
    ck_assert_uint_eq(occurrences(page, "1001 benchmarks: 399 broken, 1 failed, 1 changed"), 1);
    ck_assert_uint_eq(occurrences(page, "600 unchanged benchmarks"), 1);
    ck_assert_uint_eq(occurrences(page, "301 more benchmarks"), 1);
    ck_assert(strstr(page, " 400.<") < strstr(page, " 399.<"));
    // From the middle, the rise of 40 fills the right half, and the fall of 20 half of the left.
    ck_assert_uint_eq(occurrences(page, "<rect x=\"50.0%\" width=\"50.0%\""), 100);
    ck_assert_uint_eq(occurrences(page, "<rect x=\"25.0%\" width=\"25.0%\""), 100);
    free(page);
}
END_TEST

void add_page_tests(Suite *suite)
{
    ADD_TESTS(suite, "pages", a_thousand_benchmarks_stay_one_usable_page);
}
