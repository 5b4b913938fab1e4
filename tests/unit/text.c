#include "unit.h"

#include <jansson.h>
#include <math.h>
#include <string.h>

#include "base/columns.h"
#include "base/json_writer.h"
#include "base/map.h"
#include "base/number.h"
#include "report/escape.h"

static const char *random_bytes(void)
{
    static const char alphabet[] = "a\"\\,\n\t\x1b\x7f\x80\x9b\xa0\xbf\xc0\xc2\xe2\xed\xf0\xf4\xff";
    char *text = arena_alloc(&arena, 9, 1);
    for (size_t i = random_below(9); i--;)
        text[i] = alphabet[random_below(sizeof alphabet - 1)];
    return text;
}

START_TEST(any_bytes_become_json_and_valid_text_survives)
{
    for (int trial = 0; trial < 20000; trial++) {
        const char *text = random_bytes();
        char written[128] = "";
        FILE *out = fmemopen(written, sizeof written, "w");
        json_write_string(out, text);
        fclose(out);
        json_t *read = json_loads(written, JSON_DECODE_ANY, NULL), *original = json_string(text);
        ck_assert_msg(read && (!original || json_equal(read, original)), "%s", written);
        json_decref(read);
        json_decref(original);
    }
}
END_TEST

START_TEST(any_bytes_become_valid_text_without_controls)
{
    for (int trial = 0; trial < 20000; trial++) {
        const char *safe = escape_terminal(&arena, random_bytes());
        json_t *valid = json_string(safe);
        ck_assert(valid && !strpbrk(safe, "\n\t\x1b\x7f") && !strstr(safe, "\xc2\x9b"));
        json_decref(valid);
    }
}
END_TEST

// The widths are those of Unicode's East Asian Width property, and none for a combining mark.
START_TEST(shortened_text_fits_its_columns_and_keeps_characters_whole)
{
    static const struct {
        const char *text;
        size_t columns;
    } letters[] = {{"a", 1}, {"ß", 1}, {"語", 2}, {"e\xcc\x81", 1}};
    for (int trial = 0; trial < 2000; trial++) {
        const char *text = "";
        size_t columns = 0;
        for (size_t count = random_below(12); count--;) {
            const size_t i = random_below(LENGTH(letters));
            text = arena_printf(&arena, "%s%s", text, letters[i].text);
            columns += letters[i].columns;
        }
        ck_assert_uint_eq(columns_of(text), columns);
        const size_t width = random_below(20);
        const char *shortened = columns_shorten(&arena, text, width, "...");
        ck_assert(columns <= width ? strcmp(shortened, text) == 0 : columns_of(shortened) + 2 >= width);
        ck_assert_uint_le(columns_of(shortened), width);
        ck_assert(strcmp(escape_terminal(&arena, shortened), shortened) == 0 && !strstr(shortened, ".\xcc"));
    }
}
END_TEST

START_TEST(fixed_numbers_agree_with_printf)
{
    for (int trial = 0; trial < 20000; trial++) {
        const int decimals = (int)random_below(7);
        const double value = (double)(random_word() >> (24 + random_below(30))) / 1023 * (trial % 2 ? 1 : -1);
        if (fabs(value) >= 1)
            ck_assert_str_eq(number_fixed(value, decimals).text,
                             arena_printf(&arena, "%.*f", decimals, value));
    }
    ck_assert_str_eq(number_fixed(0.05, 3).text, "0.050");
    ck_assert_str_eq(number_fixed(9007199254740991, 6).text, "9007199254740991.000000");
    ck_assert_str_eq(number_fixed(123456789012345, 2).text, "123456789012345.00");
    ck_assert_str_eq(number_exact(NAN).text, "");
}
END_TEST

START_TEST(a_map_keeps_the_first_value_of_each_key)
{
    enum { KEYS = 3000 };
    static size_t first[KEYS];
    struct map map = {0};
    for (size_t value = 1; value < (size_t)3 * KEYS; value++) {
        const size_t key = random_below(KEYS);
        ck_assert_uint_eq(map_find(&map, &key, sizeof key), first[key] ? first[key] : NO_INDEX);
        first[key] = first[key] ? first[key] : value;
        ck_assert_uint_eq(map_intern(&arena, &map, &key, sizeof key, value), first[key]);
    }
}
END_TEST

void add_text_tests(Suite *suite)
{
    ADD_TESTS(suite, "text", any_bytes_become_json_and_valid_text_survives,
              any_bytes_become_valid_text_without_controls,
              shortened_text_fits_its_columns_and_keeps_characters_whole, fixed_numbers_agree_with_printf,
              a_map_keeps_the_first_value_of_each_key);
}
