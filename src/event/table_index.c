#include "event/table_index.h"

#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/json_file.h"
#include "base/text.h"

// Copying a large file costs a fault for each page, which takes longer than indexing it.
static const char *map_if_large(const char *path, size_t size)
{
    enum { LARGE_BYTES = 16 << 10 };
    const int fd = size > LARGE_BYTES ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    if (fd < 0)
        return NULL;
    const void *bytes = mmap(NULL, size, PROT_READ, MAP_PRIVATE, fd, 0);
    close(fd);
    return bytes == MAP_FAILED ? NULL : bytes;
}

bool table_text_read(struct arena *arena, const char *path, struct json_view *text, struct error *error)
{
    const size_t limit = (size_t)JSON_FILE_MAX_MIB << 20;
    struct stat status;
    size_t size = stat(path, &status) == 0 ? (size_t)status.st_size : 0;
    const char *bytes = map_if_large(path, size);
    if (!bytes && size <= limit)
        bytes = file_read(arena, path, limit + 1, &size);
    if (size > limit)
        return fail(error, "%s: larger than the limit of %d MiB", path, JSON_FILE_MAX_MIB);
    if (!bytes)
        return fail(error, "cannot read %s: %m", path);
    text->text = text_skip_bom(bytes);
    text->size = size - (size_t)(text->text - bytes);
    return true;
}

bool table_file_validate(const char *path, struct error *error)
{
    json_t *document = json_file_load(path, error);
    const bool valid = document != NULL;
    json_decref(document);
    return valid;
}

struct indexer {
    struct arena *arena;
    struct json_cursor cursor;
    struct table_index *index;
    bool has_entries;
    const char *fault; // of the first entry that has one
    size_t fault_number;
};

static void note_fault(struct indexer *indexer, const struct table_item *item, const char *fault)
{
    if (indexer->fault)
        return;
    indexer->fault = fault;
    indexer->fault_number = item->number;
}

static bool add_named(struct indexer *indexer, table_item_vec *items, struct table_item item,
                      struct json_view name)
{
    if (!name.size || *name.text != '"')
        return false;
    item.name = name;
    vec_push(indexer->arena, items, item);
    return true;
}

// An entry that inherits a standard one may turn out to be an event or a metric.
static void add_entry(struct indexer *indexer, struct table_item item, const json_members *members)
{
    struct table_index *index = indexer->index;
    if (index->format == TABLE_ARM) {
        add_named(indexer, &index->events, item, json_members_get(members, "name"));
        return;
    }
    const struct json_view standard = json_members_get(members, "ArchStdEvent");
    const struct json_view event = json_members_get(members, "EventName");
    const struct json_view metric = json_members_get(members, "MetricName");
    const bool is_event = add_named(indexer, &index->events, item, event.size ? event : standard);
    const bool is_metric = add_named(indexer, &index->metrics, item, metric.size ? metric : standard);
    if (!is_event && !is_metric && json_members_get(members, "MetricExpr").size)
        note_fault(indexer, &item, "a metric has no MetricName");
}

static bool take_entries(struct indexer *indexer, enum table_format format)
{
    struct json_cursor *cursor = &indexer->cursor;
    if (!json_enter(cursor, '['))
        return false;
    indexer->index->format = format;
    indexer->has_entries = true;
    json_members members = {0};
    for (size_t number = 1; json_next(cursor, ']'); number++) {
        const char *start = cursor->at;
        members.count = 0;
        indexer->index->entry_count++;
        const bool is_object = json_take_members(indexer->arena, cursor, &members);
        const struct table_item item = {.entry = {start, (size_t)(cursor->at - start)}, .number = number};
        if (is_object)
            add_entry(indexer, item, &members);
        else
            note_fault(indexer, &item, "expected an object");
    }
    return true;
}

// Arm's telemetry has each entry under its name.
static bool take_keyed_entries(struct indexer *indexer, table_item_vec *items)
{
    struct json_cursor *cursor = &indexer->cursor;
    if (!json_enter(cursor, '{'))
        return false;
    indexer->index->format = TABLE_ARM;
    indexer->has_entries = true;
    for (size_t number = 1; json_next(cursor, '}'); number++) {
        const struct json_view name = json_take_key(cursor);
        indexer->index->entry_count++;
        add_named(indexer, items, (struct table_item){.entry = json_take(cursor), .number = number}, name);
    }
    return true;
}

// False if the member is no list of entries.
static bool take_member(struct indexer *indexer, struct json_view key)
{
    if (json_view_is(key, "Events"))
        return take_entries(indexer, TABLE_ENTRIES);
    if (json_view_is(key, "Metrics"))
        return take_entries(indexer, TABLE_PERFMON_METRICS);
    if (json_view_is(key, "metrics"))
        return take_keyed_entries(indexer, &indexer->index->metrics);
    if (!json_view_is(key, "events"))
        return false;
    return take_entries(indexer, TABLE_ARM) || take_keyed_entries(indexer, &indexer->index->events);
}

static void take_document(struct indexer *indexer)
{
    struct json_cursor *cursor = &indexer->cursor;
    if (take_entries(indexer, TABLE_ENTRIES) || !json_enter(cursor, '{'))
        return;
    while (json_next(cursor, '}')) {
        const struct json_view key = json_take_key(cursor);
        if (!take_member(indexer, key))
            vec_push(indexer->arena, &indexer->index->others, {key, json_take(cursor)});
    }
}

bool table_index_make(struct arena *arena, const char *path, struct json_view text, struct table_index *index,
                      struct error *error)
{
    *index = (struct table_index){0};
    struct indexer indexer = {.arena = arena, .cursor = json_cursor_at(text), .index = index};
    take_document(&indexer);
    if (!json_is_done(&indexer.cursor) || !indexer.has_entries) {
        if (!table_file_validate(path, error))
            return false;
        return fail(error,
                    "%s: expected an array of objects with EventName, or with MetricName and MetricExpr",
                    path);
    }
    if (indexer.fault)
        return fail(error, "%s, entry %zu: %s", path, indexer.fault_number, indexer.fault);
    return true;
}

const struct table_item *table_item_find(const table_item_vec *items, const struct table_item *previous,
                                         const char *name)
{
    const size_t length = strlen(name);
    for (size_t i = previous ? (size_t)(previous - items->items) + 1 : 0; i < items->count; i++) {
        const struct table_item *item = &items->items[i];
        if (item->name.size == length + 2 && strncasecmp(item->name.text + 1, name, length) == 0)
            return item;
    }
    return NULL;
}
