#include "unit.h"

#include <ctype.h>
#include <linux/perf_event.h>
#include <string.h>

#include "arch/vendor.h"
#include "base/text.h"
#include "engine/sample/sample_table.h"
#include "engine/valgrind/audit.h"
#include "event/syntax.h"
#include "judge/limit.h"
#include "symbols/demangle.h"

START_TEST(any_set_of_cpus_survives_its_list_form)
{
    for (int trial = 0; trial < 300; trial++) {
        cpuset set = {0}, parsed;
        for (int cpu = 0; cpu < 200; cpu++)
            if (random_below(3))
                vec_push(&arena, &set, cpu);
        ck_assert(cpuset_parse(&arena, cpuset_format(&arena, &set), &parsed, &error));
        ck_assert_uint_eq(parsed.count, set.count);
        ck_assert_mem_eq(parsed.items, set.items, set.count * sizeof *set.items);
    }
    cpuset set;
    ck_assert(cpuset_parse(&arena, " 7, 2-3 ,3\n", &set, &error));
    ck_assert_str_eq(cpuset_format(&arena, &set), "2-3,7");
    ck_assert(!cpuset_parse(&arena, "1,", &set, &error) && !cpuset_parse(&arena, "1-", &set, &error));
}
END_TEST

START_TEST(a_field_holds_its_value_and_touches_no_other_bit)
{
    struct format format;
    uint64_t known[CONFIG_WORDS] = {0};
    ck_assert(format_parse("config:0-7,32-35", &format));
    format_store(format, 0x1a0, known);
    ck_assert_uint_eq(known[0], 0x1000000a0);
    ck_assert(!format_parse("config4:0", &format) && !format_parse("config:9-8", &format) &&
              !format_parse("config:64", &format));
    for (int trial = 0; trial < 2000; trial++) {
        format = (struct format){(unsigned)random_below(CONFIG_WORDS), random_word() | 1};
        const uint64_t before = random_word(), value = random_word() & format_max(format);
        uint64_t config[CONFIG_WORDS] = {before, before, before, before};
        format_store(format, value, config);
        ck_assert_uint_eq(format_load(format, config), value);
        ck_assert_uint_eq(config[format.word] & ~format.mask, before & ~format.mask);
    }
}
END_TEST

START_TEST(any_list_gives_back_its_events_and_groups)
{
    static const char *const events[] = {
        "cycles",         "L1-dcache-loads:k",
        "r1a8:uppp",      "cpu/event=0x3c,inv,name='a,}'/H",
        "sched:*",        "sched:sched_switch:u",
        "mem:0x10/8:w:u", "calls:ns::f<int, char>(int, long)@./lib.so",
        "skl::A:B:c=1",
    };
    for (int trial = 0; trial < 500; trial++) {
        string_vec items = {0}, expected = {0};
        index_vec groups = {0};
        for (size_t group = 0, left = 1 + random_below(5); left; left--) {
            const size_t members = random_below(4);
            string_vec inside = {0};
            for (size_t i = 0; i < (members ? members : 1); i++) {
                vec_push(&arena, &inside, events[random_below(LENGTH(events))]);
                vec_push(&arena, &expected, *vec_last(&inside));
                vec_push(&arena, &groups, members ? group : NO_INDEX);
            }
            group += members > 0;
            vec_push(
                &arena, &items,
                arena_printf(&arena, members ? "g{%s }:I" : "%s", text_join(&arena, &inside, ",", SIZE_MAX)));
        }
        event_syntax_vec parsed;
        ck_assert_msg(syntax_parse(&arena, text_join(&arena, &items, " , ", SIZE_MAX), &parsed, &error), "%s",
                      error.excerpt);
        ck_assert_uint_eq(parsed.count, expected.count);
        for (size_t i = 0; i < parsed.count; i++) {
            ck_assert_str_eq(parsed.items[i].text, expected.items[i]);
            ck_assert_uint_eq(parsed.items[i].group, groups.items[i]);
            ck_assert(!(parsed.items[i].modifiers.context & CONTEXT_NOT_IDLE) ==
                      (groups.items[i] == NO_INDEX));
        }
    }
}
END_TEST

START_TEST(a_limit_splits_at_its_last_equals_sign)
{
    struct limit limit;
    ck_assert(limit_parse(&arena, "cpu/event=1/ = -5 %", false, &limit, &error));
    ck_assert_str_eq(limit.name, "cpu/event=1/");
    ck_assert(limit.is_relative && limit.bound == -5);
    ck_assert(limit_parse(&arena, "cs=2.5e3", true, &limit, &error) && !limit.is_relative &&
              limit.bound == 2500);
    ck_assert(!limit_parse(&arena, "cs=nan", true, &limit, &error) &&
              !limit_parse(&arena, "=1", true, &limit, &error));
}
END_TEST

static const char *in_random_case(const char *word)
{
    char *copy = arena_strdup(&arena, word);
    for (char *at = copy; *at; at++)
        *at = (char)(random_below(2) ? toupper((unsigned char)*at) : tolower((unsigned char)*at));
    return copy;
}

// Thousandths of a unit come to a whole number of a smaller one, with no rounding error.
START_TEST(a_quantity_converts_exactly_and_only_within_its_kind)
{
    static const struct {
        const char *typed, *wanted;
        uint64_t per_thousandth;
    } cases[] = {
        {"us", "ns", 1},          {"ms", "ns", 1000},  {"s", "ns", 1000000}, {"sec", "msec", 1},
        {"min", "msec", 60},      {"h", "msec", 3600}, {"kB", "bytes", 1},   {"MB", "bytes", 1000},
        {"GB", "bytes", 1000000}, {"k", "", 1},        {"G", "", 1000000},   {"M/s", "/sec", 1000},
    };
    static const char *const spaces[] = {"", " ", "\t ", "\u00a0"};
    for (int round = 0; round < 20000; round++) {
        const size_t pick = random_below(LENGTH(cases)), thousandths = random_below(100000000);
        const char *text =
            arena_printf(&arena, "%zu.%03zu%s%s", thousandths / 1000, thousandths % 1000,
                         spaces[random_below(LENGTH(spaces))], in_random_case(cases[pick].typed));
        struct quantity quantity;
        double value = 0;
        ck_assert_msg(quantity_parse(text, &quantity, &error) &&
                          quantity_convert(quantity, cases[pick].wanted, &value, &error) &&
                          value == (double)(thousandths * cases[pick].per_thousandth),
                      "%s gave %.17g", text, value);
        ck_assert(!quantity_convert(quantity, text_equal(cases[pick].wanted, "bytes") ? "ns" : "bytes",
                                    &value, &error));
    }
}
END_TEST

START_TEST(callgrind_dumps_add_up_and_a_cut_one_is_refused)
{
    const char *dump = "events: Ir Bc Bcm\ncfn=f\ncalls=3 0\n0 9\ncfn=f'2\ncalls=4 0\n0 9\ncfn=fg\ncalls=9 "
                       "0\ntotals: 100 20\n";
    struct callgrind_sums sums = {0};
    vec_push(&arena, &sums.functions, {.name = "f"});
    ck_assert(callgrind_add(&arena, dump, &sums) && callgrind_add(&arena, dump, &sums));
    ck_assert(sums.costs[COST_INSTRUCTIONS] == 200 && sums.costs[COST_CONDITIONALS] == 40 &&
              !sums.costs[COST_CONDITIONAL_MISSES]);
    ck_assert(sums.functions.items[0].outermost == 6 && sums.functions.items[0].recursive == 8);
    ck_assert(!callgrind_add(&arena, "events: Ir\ntotals: 10", &sums));
}
END_TEST

// A shell forks twice, and each child execs. The second child's first exec fails.
START_TEST(dumps_fit_together_wherever_a_child_execs)
{
    for (uint64_t exec = 101; exec < 400; exec++) {
        struct dump_range dumps[] = {
            {0, 100, TRIGGER_FORK, 1},    {100, 200, TRIGGER_FORK, 1}, {200, 300, TRIGGER_EXIT, 1},
            {100, exec, TRIGGER_EXEC, 2}, {0, 50, TRIGGER_EXIT, 2},    {200, 250, TRIGGER_EXEC, 3},
            {250, 260, TRIGGER_EXEC, 3},  {0, 50, TRIGGER_EXIT, 3},
        };
        const dump_range_vec ranges = {.items = dumps, .count = LENGTH(dumps)};
        ck_assert_pstr_eq(audit_gap(&ranges, 3, 2), NULL);
        ck_assert(audit_gap(&ranges, 3, 3) && audit_gap(&ranges, 4, 2));
    }
}
END_TEST

START_TEST(samples_follow_forks_and_execs_and_sum_their_latency)
{
    const struct {
        struct perf_event_header header;
        uint64_t address;
        uint32_t pid, tid;
        uint64_t time, weight;
    } raw = {
        {PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER, sizeof raw}, 0x1010, 2, 3, 99, UINT64_C(7) << 32 | 40};
    struct record sample;
    ck_assert(!record_parse(&raw, sizeof raw - 1, PERF_SAMPLE_WEIGHT, &sample));
    ck_assert(record_parse(&raw, sizeof raw, PERF_SAMPLE_WEIGHT, &sample));
    const struct record story[] = {
        {.kind = RECORD_MAPPING, .pid = 1, .address = 0x1000, .length = 0x100, .offset = 0x500, .path = "/a"},
        {.kind = RECORD_FORK, .pid = 2, .parent = 1},
        sample,
        sample,
        {.kind = RECORD_EXEC, .pid = 2},
        sample,
    };
    struct sample_table table = {.arena = &arena};
    for (size_t i = 0; i < LENGTH(story); i++)
        sample_table_add(&table, &story[i]);
    const struct hit *hits = table.hits.items;
    ck_assert_uint_eq(table.hits.count, 2);
    ck_assert(hits[0].file == 0 && hits[0].offset == 0x510 && hits[0].samples == 2 && hits[0].latency == 80);
    ck_assert(hits[1].file == NO_INDEX && hits[1].samples == 1);
    sample_table_close(&table);
}
END_TEST

START_TEST(rust_and_cxx_names_are_demangled)
{
    ck_assert_str_eq(demangle(&arena, "_ZN4core3fmt5write17h0123456789abcdefE", false), "core::fmt::write");
    ck_assert_str_eq(demangle(&arena, "_RNvCs1234_7mycrate3foo", false), "mycrate::foo");
    ck_assert_str_eq(demangle(&arena, "_ZN6shapes4areaEd", true), "shapes::area(double)");
    ck_assert_str_eq(demangle(&arena, "main", true), "main");
}
END_TEST

// Exact up to 255; then in steps of 4 up to 1023, 16 up to 4095, and so on.
START_TEST(power_thresholds_conflict_only_across_a_step)
{
    const struct attr threshold_event = {.config = {0x67340101EC}};
    for (uint64_t value = 1; value < 1 << 18; value++) {
        const uint64_t step = value < 256     ? 1
                              : value < 1024  ? 4
                              : value < 4096  ? 16
                              : value < 16384 ? 64
                              : value < 65536 ? 256
                                              : 1024;
        struct attr a = threshold_event, b = threshold_event;
        a.config[1] = value - 1;
        b.config[1] = value;
        if ((vendor_power.conflict(&a, &b) != NULL) != (value % step == 0))
            ck_abort_msg("at %ju", (uintmax_t)value);
    }
}
END_TEST

void add_parser_tests(Suite *suite)
{
    ADD_TESTS(suite, "parsers", any_set_of_cpus_survives_its_list_form,
              a_field_holds_its_value_and_touches_no_other_bit, any_list_gives_back_its_events_and_groups,
              a_quantity_converts_exactly_and_only_within_its_kind, a_limit_splits_at_its_last_equals_sign,
              callgrind_dumps_add_up_and_a_cut_one_is_refused, dumps_fit_together_wherever_a_child_execs,
              samples_follow_forks_and_execs_and_sum_their_latency, rust_and_cxx_names_are_demangled,
              power_thresholds_conflict_only_across_a_step);
}
