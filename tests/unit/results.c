// Planning, tallying and storing, on invented events and counts.
#include "unit.h"

#include <math.h>
#include <string.h>

#include "base/text.h"
#include "event/resolve.h"
#include "metrics/implied.h"
#include "report/report.h"
#include "result/stored.h"
#include "tally/series.h"

enum { COUNTERS = 5 };

static struct pmu core = {.name = "core", .type = 4, .kind = PMU_CORE};

static bool fits_five(const struct pmu *pmu, const struct attr *attrs, size_t count)
{
    (void)pmu, (void)attrs;
    return count <= COUNTERS;
}

static const struct plan *plan_for(const char *list, bool no_multiplex)
{
    static const struct target command = {.kind = TARGET_COMMAND};
    struct machine *machine = pmu_view_without_cores(machine_new(&arena, "/nonexistent"));
    vec_push(&arena, &machine->core_pmus, &core);
    struct notes *notes = arena_new(&arena, struct notes);
    notes->arena = &arena;
    struct resolver resolver = {.arena = &arena, .machine = machine, .notes = notes};
    event_vec *events = arena_new(&arena, event_vec);
    metric_vec *metrics = arena_new(&arena, metric_vec);
    ck_assert_msg(resolve_list(&resolver, list, ORIGIN_TYPED, events, &error), "%s", error.cause);
    implied_add(machine, events, NO_INDEX, metrics);
    return plan_make(
        &(struct plan_request){machine, events, metrics, &command, fits_five, no_multiplex, notes});
}

static const char *random_list(void)
{
    static const char *const names[] = {
        "cycles", "instructions", "branches", "branch-misses", "task-clock", "stalled-cycles-frontend", "r1",
        "cs"};
    static const char *const modifiers[] = {"", "", ":u", ":k"};
    string_vec items = {0};
    for (size_t left = 1 + random_below(25); left; left--)
        vec_push(&arena, &items,
                 arena_printf(&arena, "%s%s", names[random_below(LENGTH(names))],
                              modifiers[random_below(LENGTH(modifiers))]));
    return text_join(&arena, &items, ",", SIZE_MAX);
}

static void check_metric(const struct plan *plan, size_t index)
{
    const struct metric *metric = &plan->metrics->items[index];
    const struct group *hardware = NULL, *any = NULL;
    for (size_t i = 0; i < metric->program->operands.count; i++) {
        const struct counter *counter = &plan->counters.items[plan->operand_counters[index][i].items[0]];
        const struct group *group = &plan->groups.items[counter->group];
        ck_assert_uint_eq(plan_event_of(plan, counter)->modifiers.context, metric->context);
        ck_assert(!any || any->pass == group->pass);
        ck_assert(!hardware || !group->pmu || hardware == group);
        hardware = group->pmu ? group : hardware;
        any = group;
    }
}

START_TEST(any_plan_keeps_metrics_together_and_passes_within_capacity)
{
    for (int trial = 0; trial < 400; trial++) {
        const bool no_multiplex = trial % 2;
        const struct plan *plan = plan_for(random_list(), no_multiplex);
        size_t *load = arena_array(&arena, size_t, plan->pass_count), members = 0;
        vec_each (group, &plan->groups) {
            members += group->counters.count;
            load[group->pass] += group->pmu ? group->counters.count : 0;
            ck_assert(!group->pmu || (no_multiplex ? load[group->pass] : group->counters.count) <= COUNTERS);
        }
        ck_assert_uint_eq(members, plan->counters.count);
        for (size_t i = 0; i < plan->metrics->count; i++)
            check_metric(plan, i);
    }
}
END_TEST

static struct tally tally_of(const struct plan *plan, struct reading *values, size_t count)
{
    static const struct place places[] = {{1, ANY_CPU}, {2, ANY_CPU}, {3, ANY_CPU}};
    const struct units units = units_make(machine_new(&arena, NULL), plan, (struct aggregation){0});
    const struct counter_readings readings = {.count = count, .places = places, .values = values};
    return tally_make(&arena, plan, arena_copy(&arena, &units, 1, sizeof units), &readings, false);
}

START_TEST(each_place_is_scaled_before_the_sum)
{
    const struct plan *plan = plan_for("r1", false);
    const struct tally scaled = tally_of(plan, (struct reading[]){{100, 10, 5}, {30, 10, 10}, {0, 0, 0}}, 3);
    ck_assert(scaled.totals->value == 230 && scaled.totals->status == STATUS_SCALED);
    const struct tally partly_unseen = tally_of(plan, (struct reading[]){{100, 30, 30}, {0, 15, 0}}, 2);
    ck_assert(partly_unseen.totals->value == 150 && partly_unseen.totals->status == STATUS_SCALED);
    ck_assert(tally_of(plan, (struct reading[]){{0, 10, 0}}, 1).totals->status == STATUS_NOT_COUNTED);
    ck_assert(tally_of(plan, (struct reading[]){{0, 0, 0}}, 1).totals->status == STATUS_COUNTED);
}
END_TEST

START_TEST(an_enabled_time_that_was_cut_short_is_restored)
{
    const struct plan *plan = plan_for("r1,r2,r3", false);
    const struct units units = units_make(machine_new(&arena, NULL), plan, (struct aggregation){0});
    struct counter_readings readings[3] = {0};
    readings_set_single(&arena, &readings[0], 800, 8000000);
    readings_set_single(&arena, &readings[1], 200, 2000000);
    readings_set_single(&arena, &readings[2], 0, 0);
    const struct total *totals = tally_make(&arena, plan, &units, readings, true).totals;
    ck_assert(totals[0].status == STATUS_COUNTED && totals[2].status == STATUS_NOT_COUNTED);
    ck_assert(totals[1].status == STATUS_SCALED && totals[1].value == 800);
}
END_TEST

START_TEST(a_run_that_counted_nothing_spoils_the_mean)
{
    const struct plan *plan = plan_for("r1", false);
    struct reading runs[] = {{1002, 1, 1}, {2002, 1, 1}, {3002, 1, 1}, {0, 1, 0}};
    struct series series = {.arena = &arena};
    for (size_t i = 0; i < LENGTH(runs); i++) {
        const struct tally run = tally_of(plan, &runs[i], 1);
        series_add(&series, &run, NULL);
        const struct row row = series_result(&arena, &series, &(struct result){0}).rows.items[0];
        ck_assert(i < 3 ? row.value == 1002 + 500 * (double)i : row.status == STATUS_NOT_COUNTED);
    }
}
END_TEST

// Everything that it gives the series is freed at once.
static void add_profiled_run(struct series *series, const struct tally *run, const char *first,
                             const char *second)
{
    struct arena scratch = {0};
    struct profile profile = {.event = arena_strdup(&scratch, "r1"), .top = 3, .hits = 4, .weight = 100};
    const char *file = arena_strdup(&scratch, "/bin/a");
    vec_push(&scratch, &profile.functions,
             {.name = arena_strdup(&scratch, first), .file = file, .hits = 3, .weight = 75});
    vec_push(&scratch, &profile.functions,
             {.name = arena_strdup(&scratch, second), .file = file, .hits = 1, .weight = 25});
    series_add(series, run, &profile);
    arena_free(&scratch);
}

START_TEST(functions_may_come_and_go_between_runs)
{
    const struct tally run = tally_of(plan_for("r1", false), &(struct reading){100, 1, 1}, 1);
    struct series series = {.arena = &arena};
    add_profiled_run(&series, &run, "early", "always");
    add_profiled_run(&series, &run, "always", "late");
    add_profiled_run(&series, &run, "always", "late");
    const struct result result = series_result(&arena, &series, &(struct result){0});
    ck_assert(result.rows.count == 4 && result.profile->hits == 12 &&
              result.rows.items[0].samples.count == 3);
    const struct row *always = &result.rows.items[1], *early = always + 1, *late = always + 2;
    ck_assert_str_eq(always->key.name, "always");
    ck_assert(always->value == 175.0 / 3 && always->hits == 7);
    ck_assert_str_eq(early->key.name, "early");
    ck_assert(early->samples.items[1] == 0 && early->samples.items[2] == 0 && early->value == 25);
    ck_assert_str_eq(late->key.name, "late");
    ck_assert(late->samples.items[0] == 0 && late->samples.items[1] == 25 && late->samples.count == 3);
}
END_TEST

static struct result random_result(void)
{
    static const struct place place = {1, ANY_CPU};
    static const string_vec no_notes;
    const struct plan *plan = plan_for(random_list(), false);
    const struct units units = units_make(machine_new(&arena, NULL), plan, (struct aggregation){0});
    struct series series = {.arena = &arena};
    for (size_t runs = 1 + random_below(4); runs; runs--) {
        struct counter_readings *readings =
            arena_array(&arena, struct counter_readings, plan->counters.count);
        for (size_t i = 0; i < plan->counters.count; i++) {
            const struct reading reading = {random_word() >> (10 + random_below(50)), 7000000,
                                            1000000 * random_below(8)};
            readings[i] = (struct counter_readings){
                .count = 1,
                .places = &place,
                .values = arena_copy(&arena, &reading, 1, sizeof reading),
                .context = plan_event_of(plan, &plan->counters.items[i])->modifiers.context};
        }
        const struct tally run = tally_make(&arena, plan, &units, readings, false);
        series_add(&series, &run, NULL);
    }
    struct result header = {
        .started = (int64_t)random_below(2000000000),
        .title = "'a \"b\"'",
        .coverage = "the command",
        .machine = {"vax", "1.0", "Example", "example-1", 1, NULL},
        .notes = &no_notes,
        .time = random_below(2) ? NAN : (double)(random_word() >> 16) / 1e9,
    };
    vec_push(&arena, &header.labels, {"key\n", "\\value"});
    return series_result(&arena, &series, &header);
}

static const char *written(const struct layout *layout, const struct result *result)
{
    char *text = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);
    report_write(&(struct report){.out = out, .layout = layout, .separator = ",", .colour = true}, result);
    fclose(out);
    const char *copy = arena_strdup(&arena, text);
    free(text);
    return copy;
}

START_TEST(a_stored_result_is_written_the_same_in_every_layout)
{
    const struct layout *const layouts[] = {
        &layout_json, &layout_text,     &layout_perf_csv,         &layout_perf_json, &layout_csv,
        &layout_tsv,  &layout_markdown, &layout_github_benchmark, &layout_bencher};
    for (int trial = 0; trial < 60; trial++) {
        const struct result result = random_result();
        struct result read;
        json_t *document = json_loads(written(&layout_json, &result), JSON_DECODE_INT_AS_REAL, NULL);
        ck_assert_msg(stored_from_json(&arena, document, NULL, &read, &error), "%s", error.cause);
        json_decref(document);
        for (size_t i = 0; i < LENGTH(layouts); i++)
            ck_assert_msg(text_equal(written(layouts[i], &result), written(layouts[i], &read)),
                          "%s differs in trial %d", layouts[i]->name, trial);
    }
}
END_TEST

START_TEST(rows_name_their_context_as_events_do)
{
    for (unsigned context = 1; context < 2 * CONTEXT_NOT_IDLE; context++) {
        const struct row_key key = {.name = "ipc", .context = context_name(&arena, context)};
        ck_assert_str_eq(row_name_with_context(&arena, &key) + strlen("ipc:"),
                         context_letters(&arena, context));
    }
}
END_TEST

void add_result_tests(Suite *suite)
{
    ADD_TESTS(suite, "results", any_plan_keeps_metrics_together_and_passes_within_capacity,
              each_place_is_scaled_before_the_sum, an_enabled_time_that_was_cut_short_is_restored,
              a_run_that_counted_nothing_spoils_the_mean, functions_may_come_and_go_between_runs,
              a_stored_result_is_written_the_same_in_every_layout, rows_name_their_context_as_events_do);
}
