// Stored results that follow each other, merged and written in the layouts that treat a merge apart.
#include "merge/merge.h"
#include "fuzz.h"
#include "report/report.h"
#include "result/stored.h"

// Returns how many bytes the document took, or 0.
static size_t add_next(struct merger *merger, const char *text, size_t size, struct error *error)
{
    json_error_t end;
    json_t *document = json_loadb(text, size, JSON_DECODE_INT_AS_REAL | JSON_DISABLE_EOF_CHECK, &end);
    if (!document)
        return 0;
    struct arena arena = {0};
    struct result result;
    if (stored_from_json(&arena, document, NULL, &result, error))
        merger_add(merger, arena_printf(merger->arena, "%zu.json", size), &result, &arena, error);
    else
        arena_free(&arena);
    json_decref(document);
    return (size_t)end.position;
}

static void fuzz(struct arena *arena, const char *text, size_t size, struct error *error)
{
    const struct layout *const layouts[] = {&layout_text, &layout_perf_csv, &layout_json, &layout_markdown};
    struct merger merger = {.arena = arena};
    for (size_t at = 0, taken = 1; taken && at < size; at += taken)
        taken = add_next(&merger, text + at, size - at, error);
    if (merger.files.count) {
        const struct result result = merger_finish(&merger);
        struct report report = {.out = fopen("/dev/null", "we"), .separator = ",", .columns = 60};
        for (size_t i = 0; i < LENGTH(layouts); i++) {
            report.layout = layouts[i];
            layouts[i]->write(&report, &result);
        }
        fclose(report.out);
    }
    merger_free(&merger);
}
