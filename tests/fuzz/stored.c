// A stored result, written in each layout, alone and judged against itself.
#include "result/stored.h"
#include "fuzz.h"
#include "report/report.h"

static void write_every_layout(const struct comparison *comparison, struct report report)
{
    const struct layout *const layouts[] = {
        &layout_text, &layout_perf_csv, &layout_perf_json,        &layout_csv,    &layout_tsv,
        &layout_json, &layout_markdown, &layout_github_benchmark, &layout_bencher};
    for (size_t i = 0; i < LENGTH(layouts); i++) {
        report.layout = layouts[i];
        layouts[i]->write(&report, comparison->sides.items[0].result);
        if (layouts[i]->write_comparison)
            layouts[i]->write_comparison(&report, comparison);
    }
    // Twice, so that an interval has totals to add to.
    report.layout = &layout_prometheus;
    report_write(&report, comparison->sides.items[0].result);
    report_write(&report, comparison->sides.items[0].result);
    arena_free(&report.totals.arena);
}

static void fuzz(struct arena *arena, const char *text, size_t size, struct error *error)
{
    json_t *document = json_loadb(text, size, JSON_DECODE_INT_AS_REAL, NULL);
    struct result result;
    if (document && stored_from_json(arena, document, NULL, &result, error)) {
        struct comparison comparison = {.limits = limit_defaults(arena, &result), .alpha = STATISTICS_ALPHA};
        vec_push(arena, &comparison.sides, {&result, "old"});
        vec_push(arena, &comparison.sides, {&result, "new"});
        comparison_judge(arena, &comparison);
        comparison_find_functions(arena, &comparison);
        struct report report = {.out = fopen("/dev/null", "we"),
                                .separator = ",",
                                .run_table = true,
                                .is_terminal = true,
                                .colour = true};
        write_every_layout(&comparison, report);
        report.metric_only = true;
        write_every_layout(&comparison, report);
        fclose(report.out);
    }
    json_decref(document);
}
