// A vendor's table, in any of the formats. What jansson takes for JSON, the walker must too.
#include <jansson.h>
#include <string.h>

#include "event/arm_tables.h"
#include "event/perfmon_metrics.h"
#include "fuzz.h"

static void check_walker(struct arena *arena, struct json_view text)
{
    enum { SHALLOW_BYTES = 120 };
    json_t *document = json_loadb(text.text, text.size, JSON_DECODE_ANY, NULL);
    struct json_cursor cursor = json_cursor_at(text);
    const char *string = json_view_string(arena, json_take(&cursor));
    if (document && text.size < SHALLOW_BYTES && !memchr(text.text, '\0', text.size) &&
        !json_is_done(&cursor))
        abort();
    if (json_is_string(document) && (!string || strcmp(string, json_string_value(document)) != 0))
        abort();
    json_decref(document);
}

static void decode_entries(struct machine *machine, const table_item_vec *items, struct error *error)
{
    vec_each (item, items) {
        const json_members entry = json_view_members(machine->arena, item->entry);
        struct table_event event;
        metric_definition_vec metrics = {0};
        table_entry_to_event(machine, &entry, NULL, &event, error);
        table_entry_add_metrics(machine, &entry, NULL, &metrics, error);
        arm_event(machine->arena, item->name, &entry, NULL);
    }
}

static void fuzz(struct arena *arena, const char *text, size_t size, struct error *error)
{
    // Without the NUL, as a mapped file is.
    const struct json_view view = {arena_copy(arena, text, size, 1), size};
    struct machine *machine = machine_new(arena, getenv("FUZZ_SYSROOT"));
    struct table_index index;
    check_walker(arena, view);
    if (!table_index_make(arena, "", view, &index, error))
        return;
    decode_entries(machine, &index.events, error);
    decode_entries(machine, &index.metrics, error);
    metric_definition_vec metrics = {0};
    perfmon_add_metrics(arena, &index, NULL, view, &metrics);
    vec_each (metric, &metrics)
        perfmon_translate(arena, metric);
    arm_add_metrics(arena, &index, NULL, &metrics);
}
