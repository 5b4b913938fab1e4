#include "unit.h"

#include <math.h>
#include <string.h>

#include "base/columns.h"
#include "live/frame.h"
#include "live/glyphs.h"

static struct row event(const char *scope, const char *cgroup, const char *name, double value)
{
    return (struct row){.key = {.scope = scope, .cgroup = cgroup, .name = name, .context = ROW_ALL},
                        .origin = ROW_REQUESTED,
                        .status = isnan(value) ? STATUS_NOT_COUNTED : STATUS_COUNTED,
                        .unit = "",
                        .value = value,
                        .display.perf_id = scope};
}

static void advance(struct board *board, const struct board_interval *interval)
{
    struct board last = *board;
    *board = board_next(&last, interval);
    arena_free(&last.arena);
}

// One second more, in which each of the named threads had so many faults.
static void add_threads(struct board *board, const char *const *names, const double *faults, size_t count)
{
    struct board_interval interval = {.time = board->time + 1, .division = BY_THREAD};
    double sum = 0;
    for (size_t i = 0; i < count; i++) {
        vec_push(&arena, &interval.rows, event(names[i], NULL, "faults", faults[i]));
        sum += faults[i];
    }
    vec_push(&arena, &interval.totals, event(ROW_ALL, NULL, "faults", sum));
    advance(board, &interval);
}

static const char *order_of(const struct view *view, const struct board *board)
{
    const struct table table = view_table(&arena, view, board);
    const char *names = "";
    vec_each (line, &table.lines)
        names = arena_printf(&arena, "%s%s", names, line->name);
    return names;
}

START_TEST(counts_become_rates_and_readings_do_not)
{
    struct board board = {.time = 1};
    struct board_interval interval = {.time = 1.25};
    vec_push(&arena, &interval.totals, event(ROW_ALL, NULL, "faults", 10));
    vec_push(&arena, &interval.totals, event(ROW_ALL, NULL, "temperature", 60));
    map_intern_string(&arena, &interval.levels, "temperature", 0);
    interval.rows = interval.totals;
    advance(&board, &interval);
    ck_assert(board.total.cells[0].value == 40 && board.total.cells[1].value == 60);
    ck_assert_str_eq(board.columns.items[0].unit, "/s");
    ck_assert_str_eq(board.columns.items[1].unit, "");
    arena_free(&board.arena);
}
END_TEST

START_TEST(a_total_of_cgroups_counts_nothing_twice)
{
    static const char *const cgroups[] = {"a/inner", "/a", "ab", "c/d/"};
    struct board board = {.time = 0};
    struct board_interval interval = {.time = 1, .has_cgroups = true};
    for (size_t i = 0; i < LENGTH(cgroups); i++) {
        struct row ratio = event(ROW_ALL, cgroups[i], "ipc", 2);
        ratio.key.kind = ROW_METRIC;
        vec_push(&arena, &interval.totals, event(ROW_ALL, cgroups[i], "faults", 1 << i));
        vec_push(&arena, &interval.totals, ratio);
    }
    interval.rows = interval.totals;
    advance(&board, &interval);
    ck_assert_uint_eq(board.lines.count, LENGTH(cgroups));
    ck_assert(board.total.cells[0].value == 2 + 4 + 8 && !board.total.cells[1].is_present);
    arena_free(&board.arena);
}
END_TEST

START_TEST(history_holds_the_latest_values)
{
    enum { INTERVALS = 5 * LINE_HISTORY };
    static const double choices[] = {0, 7, NAN};
    double values[INTERVALS];
    struct board board = {.time = 0};
    for (size_t i = 0; i < INTERVALS; i++) {
        const bool is_steady = i > LINE_HISTORY && i < (size_t)3 * LINE_HISTORY;
        values[i] = is_steady ? 7 : choices[random_below(LENGTH(choices))];
        add_threads(&board, (const char *[]){"a"}, &values[i], 1);
        const struct board_line *line = board.lines.items;
        ck_assert_uint_eq(line->age, i < LINE_HISTORY ? i + 1 : LINE_HISTORY);
        for (size_t before = 0; before < line->age; before++) {
            const double kept = board_cell_before(line->cells, before);
            ck_assert(kept == values[i - before] || (isnan(kept) && isnan(values[i - before])));
        }
    }
    arena_free(&board.arena);
}
END_TEST

START_TEST(memory_stays_flat_as_lines_come_and_go)
{
    struct board board = {.time = 0};
    size_t settled = 0;
    for (int i = 0; i < 5000; i++) {
        add_threads(&board, (const char *[]){"stays", arena_printf(&arena, "passes-%04d", i)},
                    (double[]){i, 1}, 2);
        settled = i == 1000 ? board.arena.size : settled;
    }
    ck_assert_uint_eq(board.lines.count, 2 + LINE_LINGERS);
    ck_assert_uint_eq(board.arena.size, settled);
    arena_free(&board.arena);
}
END_TEST

START_TEST(keys_choose_the_order_and_no_value_comes_last)
{
    struct board board = {.time = 0};
    add_threads(&board, (const char *[]){"d", "a10", "c", "a9"}, (double[]){5, NAN, 9, 1}, 4);
    struct view view = view_first(&board, NULL, 0);
    ck_assert_str_eq(order_of(&view, &board), "cda9a10");
    view_press(&view, &board, KEY_IS_REVERSE);
    ck_assert_str_eq(order_of(&view, &board), "a9dca10");
    view_press(&view, &board, KEY_IS_LEFT);
    ck_assert_str_eq(order_of(&view, &board), "a9a10cd");
    view = view_first(&board, "faults", 2);
    ck_assert_str_eq(order_of(&view, &board), "cd");
    arena_free(&board.arena);
}
END_TEST

START_TEST(numbers_are_short_and_never_rounded_to_zero)
{
    static const struct {
        double value;
        const char *text;
    } cases[] = {{0, "0"},         {0.001, "<0.01"}, {1.234, "1.23"},  {9.996, "10.0"}, {999.4, "999"},
                 {999.6, "1.00K"}, {12345, "12.3K"}, {-2e9, "-2.00G"}, {NAN, "-"},      {1e300, ">999E"}};
    for (size_t i = 0; i < LENGTH(cases); i++) {
        const struct number number =
            glyphs_number(&(struct board_cell){.value = cases[i].value, .is_present = true});
        ck_assert_str_eq(number.text, cases[i].text);
    }
    const struct board_cell cell = {.value = 70, .history = (const float[]){70, NAN, 35, 0.01F, 0}};
    ck_assert_str_eq(glyphs_sparkline(&arena, &cell, 5, 6, 70, false), " _.= #");
}
END_TEST

static const char *random_name(void)
{
    static const char *const parts[] = {"a",    "long-word_", "日本",         "\033[",
                                        "\xff", "\xcc\x81",   "\xe2\x80\x8d", "\n"};
    const char *name = "";
    for (size_t i = random_below(12); i--;)
        name = arena_printf(&arena, "%s%s", name, parts[random_below(LENGTH(parts))]);
    return name;
}

static struct board random_board(void)
{
    struct board board = {.time = 0};
    struct board_interval interval = {.division = random_below(2) ? BY_THREAD : BY_NOTHING};
    const char *scope = random_name();
    for (size_t columns = random_below(9); columns--;) {
        struct row row = event(ROW_ALL, NULL, random_name(), (double)random_below(3) * 1e4);
        row.unit = random_name();
        vec_push(&arena, &interval.totals, row);
        for (size_t line = random_below(9); line--;) {
            row.key.scope = row.display.perf_id = line ? random_name() : scope;
            vec_push(&arena, &interval.rows, row);
        }
    }
    for (size_t intervals = 1 + random_below(3); intervals--; interval.rows.count /= 2) {
        interval.time++;
        advance(&board, &interval);
    }
    return board;
}

static bool is_within(const struct piece *piece, struct window window)
{
    for (const char *at = piece->text; *at; at++)
        if ((unsigned char)*at < ' ' || (!window.unicode && *at & 0x80))
            return false;
    return piece->y < window.height && piece->x + columns_of(piece->text) <= window.width;
}

START_TEST(any_board_fits_any_window_as_plain_text)
{
    for (int trial = 0; trial < 200; trial++) {
        struct board board = random_board();
        struct view view = view_first(&board, NULL, 0);
        string_vec notes = {0};
        for (size_t count = random_below(4); count--;)
            vec_push(&arena, &notes, random_name());
        const struct captions captions = {.title = random_name(), .notes = &notes, .interval_seconds = 1};
        for (int step = 0; step < 20; step++) {
            const struct window window = {random_below(130), random_below(20), random_below(2)};
            view_press(&view, &board, (enum key)random_below(KEY_IS_QUIT));
            const piece_vec pieces = frame_make(&arena, &board, &view, &captions, window);
            vec_each (piece, &pieces)
                if (!is_within(piece, window))
                    ck_abort_msg("'%s' in %zu by %zu", piece->text, window.width, window.height);
        }
        arena_free(&board.arena);
        arena_free(&arena);
    }
}
END_TEST

void add_live_tests(Suite *suite)
{
    ADD_TESTS(suite, "live", counts_become_rates_and_readings_do_not, a_total_of_cgroups_counts_nothing_twice,
              history_holds_the_latest_values, memory_stays_flat_as_lines_come_and_go,
              keys_choose_the_order_and_no_value_comes_last, numbers_are_short_and_never_rounded_to_zero,
              any_board_fits_any_window_as_plain_text);
}
