// An entry of a vendor's table.
#include "event/table_entry.h"
#include "fuzz.h"

static void fuzz(struct arena *arena, const char *text, size_t size, struct error *error)
{
    json_t *entry = json_loadb(text, size, JSON_DECODE_INT_AS_REAL, NULL);
    struct table_event event;
    struct metric_definition metric;
    table_entry_to_event(arena, entry, NULL, &event, error);
    table_entry_to_metric(arena, entry, &metric, error);
    json_decref(entry);
}
