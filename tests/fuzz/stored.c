// A stored result, judged against itself and written in each layout.
#include "result/stored.h"
#include "fuzz.h"
#include "report/report.h"

static void fuzz(struct arena *arena, const char *text, size_t size, struct error *error)
{
    const struct layout *const layouts[] = {
        &layout_text, &layout_csv, &layout_json, &layout_markdown, &layout_github_benchmark, &layout_bencher};
    json_t *document = json_loadb(text, size, JSON_DECODE_INT_AS_REAL, NULL);
    struct result result;
    if (document && stored_from_json(arena, document, &result, error)) {
        struct comparison comparison = {.limits = limit_defaults(arena, &result), .alpha = STATISTICS_ALPHA};
        vec_push(arena, &comparison.sides, {&result, "old"});
        vec_push(arena, &comparison.sides, {&result, "new"});
        comparison_judge(arena, &comparison);
        FILE *out = fopen("/dev/null", "we");
        for (size_t i = 0; i < LENGTH(layouts); i++)
            layouts[i]->write_comparison(
                &(struct report){.out = out, .layout = layouts[i], .is_terminal = true}, &comparison);
        fclose(out);
    }
    json_decref(document);
}
