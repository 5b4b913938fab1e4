#include "event/tables.h"

#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "base/text.h"
#include "event/arm_tables.h"
#include "event/mapfile.h"
#include "event/perfmon_metrics.h"
#include "event/table_index.h"
#include "machine/identity.h"

struct source {
    struct table_file file;
    struct table_index index;
    bool is_indexed;
};

struct tables {
    struct arena *arena;
    struct machine *machine;
    string_vec paths;
    bool is_confined; // to `paths`
    bool selected;
    const char *mismatch;
    VEC(struct source) sources;
    json_members entry; // the one being decoded
};

struct tables *tables_new(struct machine *machine, const string_vec *paths)
{
    struct tables *tables = arena_new(machine->arena, struct tables);
    *tables = (struct tables){.arena = machine->arena, .machine = machine, .paths = *paths};
    return tables;
}

struct tables *tables_new_only(struct machine *machine, const char *path)
{
    struct tables *tables = tables_new(machine, &(string_vec){0});
    vec_push(tables->arena, &tables->paths, path);
    tables->is_confined = true;
    return tables;
}

static const char *environment(const char *name, const char *otherwise)
{
    const char *value = secure_getenv(name);
    return value && *value ? value : otherwise;
}

#define UNDER_DATA_FOLDER "/xstat/tables"

const char *tables_user_folder(struct arena *arena)
{
    const char *data = environment("XDG_DATA_HOME", NULL), *home = environment("HOME", NULL);
    if (data)
        return arena_printf(arena, "%s" UNDER_DATA_FOLDER, data);
    return home ? arena_printf(arena, "%s/.local/share" UNDER_DATA_FOLDER, home) : NULL;
}

static string_vec search_paths(const struct tables *tables)
{
    struct arena *arena = tables->arena;
    string_vec paths = {0};
    vec_each (path, &tables->paths)
        vec_push(arena, &paths, *path);
    const string_vec named = text_split(arena, environment("XSTAT_TABLES", ""), ":");
    vec_each (path, &named)
        if (**path)
            vec_push(arena, &paths, *path);
    const char *own = tables_user_folder(arena);
    if (own && file_is_folder(own))
        vec_push(arena, &paths, own);
    const string_vec data =
        text_split(arena, environment("XDG_DATA_DIRS", "/usr/local/share:/usr/share"), ":");
    vec_each (folder, &data) {
        const char *path = arena_printf(arena, "%s" UNDER_DATA_FOLDER, *folder);
        if (file_is_folder(path))
            vec_push(arena, &paths, path);
    }
    return paths;
}

static bool select_files(struct tables *tables, struct error *error)
{
    if (tables->selected)
        return true;
    table_file_vec files = {0};
    const string_vec paths = tables->is_confined ? tables->paths : search_paths(tables);
    vec_each (path, &paths) {
        const size_t before = files.count;
        if (!mapfile_select(tables->machine, *path, &files, error))
            return false;
        if (files.count == before)
            tables->mismatch = arena_printf(tables->arena, "%s has no tables for this CPU, whose id is '%s'",
                                            *path, identity_of(tables->machine)->id);
    }
    vec_each (file, &files)
        vec_push(tables->arena, &tables->sources, {.file = *file});
    tables->selected = true;
    return true;
}

static bool index_source(struct tables *tables, struct source *source, struct error *error)
{
    enum { HAND_WRITTEN_MAX_BYTES = 64 << 10 };
    const char *path = source->file.path;
    struct json_view text;
    if (source->is_indexed)
        return true;
    if (!table_text_read(tables->arena, path, &text, error))
        return false;
    const bool is_hand_written = source->file.role == TABLE_UNMAPPED && text.size <= HAND_WRITTEN_MAX_BYTES;
    if (is_hand_written && !table_file_validate(path, error))
        return false;
    source->is_indexed = table_index_make(tables->arena, path, text, &source->index, error);
    return source->is_indexed;
}

static void add_members(struct tables *tables, const struct table_item *item)
{
    struct json_cursor cursor = json_cursor_at(item->entry);
    json_take_members(tables->arena, &cursor, &tables->entry);
}

// Makes the item the current entry, with what it inherits from the architecture's standard entries.
static bool open_entry(struct tables *tables, const struct table_item *item, struct error *error)
{
    tables->entry.count = 0;
    add_members(tables, item);
    const char *inherited = json_members_string(tables->arena, &tables->entry, "ArchStdEvent", NULL);
    if (!inherited)
        return true;
    vec_each (source, &tables->sources) {
        if (source->file.role != TABLE_STANDARD)
            continue;
        if (!index_source(tables, source, error))
            return false;
        const struct table_item *standard = table_item_find(&source->index.events, NULL, inherited);
        if (!standard)
            standard = table_item_find(&source->index.metrics, NULL, inherited);
        if (standard) {
            add_members(tables, standard);
            break;
        }
    }
    return true;
}

static bool fault_in(const struct source *source, const struct table_item *item, struct error *error)
{
    return within_context(error, "%s, entry %zu", source->file.path, item->number);
}

// An item that turns out to be no event leaves `event` without a name.
static bool decode_event(struct tables *tables, const struct source *source, const struct table_item *item,
                         struct table_event *event, struct error *error)
{
    const char *core_type = source->file.core_type;
    *event = (struct table_event){0};
    if (!open_entry(tables, item, error))
        return false;
    if (source->index.format == TABLE_ARM)
        *event = arm_event(tables->arena, item->name, &tables->entry, core_type);
    else if (json_members_get(&tables->entry, "EventName").size &&
             !table_entry_to_event(tables->machine, &tables->entry, core_type, event, error))
        return fault_in(source, item, error);
    return true;
}

// `seen` has the names and PMUs of `events`.
static bool add_event(struct tables *tables, const struct source *source, const struct table_item *item,
                      table_event_vec *events, struct map *seen, struct error *error)
{
    struct arena *arena = tables->arena;
    struct table_event event;
    if (!decode_event(tables, source, item, &event, error))
        return false;
    if (!event.alias.name)
        return true;
    const char *key = arena_printf(arena, "%s/%s", event.pmu ? event.pmu : "", event.alias.name);
    if (map_add_string(arena, seen, text_lower(arena, key)))
        vec_push(arena, events, event);
    return true;
}

static bool has_events(enum table_role role)
{
    return role == TABLE_UNMAPPED || role == TABLE_MIXED || role == TABLE_CORE || role == TABLE_UNCORE;
}

static bool has_metrics(enum table_role role)
{
    return role == TABLE_UNMAPPED || role == TABLE_MIXED || role == TABLE_METRICS;
}

bool tables_find_event(struct tables *tables, const char *name, table_event_vec *found, struct error *error)
{
    struct map seen = {0};
    *found = (table_event_vec){0};
    if (!select_files(tables, error))
        return false;
    vec_each (source, &tables->sources) {
        // The uncore's files are the largest, and share no name with another.
        if (!has_events(source->file.role) || (source->file.role == TABLE_UNCORE && found->count))
            continue;
        if (!index_source(tables, source, error))
            return false;
        for (const struct table_item *item = NULL;
             (item = table_item_find(&source->index.events, item, name));)
            if (!add_event(tables, source, item, found, &seen, error))
                return false;
    }
    return true;
}

bool tables_all_events(struct tables *tables, table_event_vec *all, struct error *error)
{
    struct map seen = {0};
    *all = (table_event_vec){0};
    if (!select_files(tables, error))
        return false;
    vec_each (source, &tables->sources) {
        if (!has_events(source->file.role))
            continue;
        if (!index_source(tables, source, error))
            return false;
        vec_each (item, &source->index.events)
            if (!add_event(tables, source, item, all, &seen, error))
                return false;
    }
    return true;
}

static bool add_perfmon_metrics(struct tables *tables, const struct source *source,
                                metric_definition_vec *all, struct error *error)
{
    struct json_view latencies = {0};
    vec_each (other, &tables->sources)
        if (other->file.role == TABLE_LATENCIES &&
            !table_text_read(tables->arena, other->file.path, &latencies, error))
            return false;
    perfmon_add_metrics(tables->arena, &source->index, source->file.core_type, latencies, all);
    return true;
}

static bool add_entry_metrics(struct tables *tables, const struct source *source, metric_definition_vec *all,
                              struct error *error)
{
    vec_each (item, &source->index.metrics) {
        if (!open_entry(tables, item, error))
            return false;
        if (json_members_get(&tables->entry, "MetricName").size &&
            !table_entry_add_metrics(tables->machine, &tables->entry, source->file.core_type, all, error))
            return fault_in(source, item, error);
    }
    return true;
}

static bool add_metrics(struct tables *tables, struct source *source, metric_definition_vec *all,
                        struct error *error)
{
    if (!index_source(tables, source, error))
        return false;
    if (source->index.format == TABLE_ENTRIES)
        return add_entry_metrics(tables, source, all, error);
    if (source->index.format == TABLE_PERFMON_METRICS)
        return add_perfmon_metrics(tables, source, all, error);
    arm_add_metrics(tables->arena, &source->index, source->file.core_type, all);
    return true;
}

// The kernel's uncore files hold a few entries that are metrics too. Searching is faster than indexing.
static bool may_hide_metrics(struct tables *tables, const struct table_file *file)
{
    static const char key[] = "\"MetricName\"";
    struct json_view text;
    struct error ignored;
    return file->role == TABLE_UNCORE && text_starts_with(text_basename(file->path), "uncore-") &&
           table_text_read(tables->arena, file->path, &text, &ignored) &&
           memmem(text.text, text.size, key, strlen(key));
}

bool tables_all_metrics(struct tables *tables, metric_definition_vec *all, struct error *error)
{
    *all = (metric_definition_vec){0};
    if (!select_files(tables, error))
        return false;
    vec_each (source, &tables->sources) {
        const size_t first = all->count;
        if ((has_metrics(source->file.role) || may_hide_metrics(tables, &source->file)) &&
            !add_metrics(tables, source, all, error))
            return false;
        for (size_t i = first; i < all->count; i++)
            all->items[i].from_vendor = source->file.role != TABLE_UNMAPPED;
    }
    return true;
}

const char *tables_mismatch(const struct tables *tables)
{
    return tables->mismatch;
}

bool tables_lack_makers(const struct tables *tables)
{
    vec_each (source, &tables->sources)
        if (source->file.role != TABLE_UNMAPPED)
            return false;
    return true;
}

const char *tables_advice(const struct tables *tables, const char *name)
{
    // Vendors join the words of a name so, and the kernel's generic names have neither.
    const bool may_be_vendors = strpbrk(name, "._") && tables_lack_makers(tables);
    return may_be_vendors ? "\nxstat --get-tables installs the CPU maker's events and metrics" : "";
}

static bool is_empty(const struct source *source)
{
    const struct table_index *index = &source->index;
    if (source->file.role == TABLE_CORE || source->file.role == TABLE_UNCORE)
        return !index->events.count && !index->metrics.count;
    return !index->entry_count; // the kernel's counter.json has entries that are neither
}

bool tables_check_filled(struct tables *tables, struct error *error)
{
    if (!select_files(tables, error))
        return false;
    vec_each (source, &tables->sources) {
        if (!has_events(source->file.role) && source->file.role != TABLE_STANDARD)
            continue;
        if (!index_source(tables, source, error))
            return false;
        if (is_empty(source))
            return fail(error, "%s holds no events", source->file.path);
    }
    return true;
}
