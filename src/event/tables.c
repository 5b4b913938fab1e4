#include "event/tables.h"

#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "base/json_file.h"
#include "base/text.h"
#include "event/mapfile.h"
#include "machine/identity.h"

// Parsing a vendor's whole file takes longer than the rest of a run, so a few names are picked out of its
// text.
enum { SEARCHED_MAX_BYTES = 16 << 20, PARSED_WHOLE_BYTES = 64 << 10, SEARCHES_MAX = 8 };

struct source {
    struct table_file file;
    const char *text;
    size_t size, searches;
    bool parsed;
};

struct tables {
    struct arena *arena;
    struct machine *machine;
    string_vec paths;
    bool selected;
    const char *mismatch;
    VEC(struct source) sources;
    table_event_vec events;
    metric_definition_vec metrics;
    struct map names;       // an event's name in lower case, to an index of `by_name`
    VEC(index_vec) by_name; // indexes of `events`
};

struct tables *tables_new(struct machine *machine, const string_vec *paths)
{
    struct tables *tables = arena_new(machine->arena, struct tables);
    *tables = (struct tables){.arena = machine->arena, .machine = machine, .paths = *paths};
    return tables;
}

static const char *environment(const char *name, const char *otherwise)
{
    const char *value = secure_getenv(name);
    return value && *value ? value : otherwise;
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
    const char *home =
        environment("XDG_DATA_HOME", arena_printf(arena, "%s/.local/share", environment("HOME", "")));
    const string_vec data = text_split(
        arena,
        arena_printf(arena, "%s:%s", home, environment("XDG_DATA_DIRS", "/usr/local/share:/usr/share")), ":");
    vec_each (folder, &data) {
        const char *path = arena_printf(arena, "%s/xstat/tables", *folder);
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
    const string_vec paths = search_paths(tables);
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

// A file is an array of entries, or intel/perfmon's object with them under "Events".
static json_t *load_entries(const char *path, struct error *error)
{
    json_t *document = json_file_load(path, error);
    if (!document || json_is_array(document))
        return document;
    json_t *entries = json_incref(json_object_get(document, "Events"));
    json_decref(document);
    if (json_is_array(entries))
        return entries;
    json_decref(entries);
    error_set(error, "%s: expected an array of objects with EventName, or with MetricName and MetricExpr",
              path);
    return NULL;
}

static const char *entry_name(const json_t *entry)
{
    const char *name = json_member_string(entry, "EventName");
    return name ? name : json_member_string(entry, "MetricName");
}

// Gathers the architecture's standard entries by name.
static bool load_standard(const struct tables *tables, json_t *standard, struct error *error)
{
    vec_each (source, &tables->sources) {
        json_t *entries = source->file.is_standard ? load_entries(source->file.path, error) : json_array();
        if (!entries)
            return false;
        for (size_t i = 0; i < json_array_size(entries); i++) {
            json_t *entry = json_array_get(entries, i);
            if (entry_name(entry))
                json_object_set(standard, text_lower(tables->arena, entry_name(entry)), entry);
        }
        json_decref(entries);
    }
    return true;
}

// The first definition of a name on a PMU stands.
static void index_event(struct tables *tables, const struct table_event *event)
{
    const size_t slot = map_intern_string(
        tables->arena, &tables->names, text_lower(tables->arena, event->alias.name), tables->by_name.count);
    if (slot == tables->by_name.count)
        vec_push(tables->arena, &tables->by_name, {0});
    vec_each (index, &tables->by_name.items[slot])
        if (text_equal(tables->events.items[*index].pmu, event->pmu))
            return;
    vec_push(tables->arena, &tables->by_name.items[slot], tables->events.count);
    vec_push(tables->arena, &tables->events, *event);
}

static bool add_entry(struct tables *tables, const struct table_file *file, json_t *entry, json_t *standard,
                      struct error *error)
{
    const char *inherited = json_member_string(entry, "ArchStdEvent");
    if (inherited) {
        if (!json_object_size(standard) && !load_standard(tables, standard, error))
            return false;
        json_object_update_missing(entry, json_object_get(standard, text_lower(tables->arena, inherited)));
    }
    struct table_event event;
    struct metric_definition metric;
    if (json_member_string(entry, "MetricName")) {
        if (!table_entry_to_metric(tables->arena, entry, &metric, error))
            return false;
        metric.from_vendor = file->is_mapped;
        vec_push(tables->arena, &tables->metrics, metric);
    } else if (json_member_string(entry, "EventName")) {
        if (!table_entry_to_event(tables->arena, entry, file->core_type, &event, error))
            return false;
        index_event(tables, &event);
    } else if (json_object_get(entry, "MetricExpr")) {
        return fail(error, "a metric has no MetricName");
    }
    if (!json_is_object(entry))
        return fail(error, "expected an object");
    return true;
}

static bool parse_source(struct tables *tables, struct source *source, struct error *error)
{
    json_t *entries = load_entries(source->file.path, error), *standard = json_object();
    bool valid = entries != NULL;
    for (size_t i = 0; valid && i < json_array_size(entries); i++) {
        valid = add_entry(tables, &source->file, json_array_get(entries, i), standard, error);
        if (!valid)
            error_add_prefix(error, "%s, entry %zu", source->file.path, i + 1);
    }
    json_decref(entries);
    json_decref(standard);
    source->parsed = valid;
    return valid;
}

// NULL if the file cannot be searched as text; parsing it will tell what is wrong.
static const char *text_of(struct tables *tables, struct source *source)
{
    size_t size = 0;
    if (source->text)
        return source->text;
    const char *text = file_read(tables->arena, source->file.path, SEARCHED_MAX_BYTES, &size);
    const char *end = text ? text + strlen(text) : NULL;
    if (!text || size == SEARCHED_MAX_BYTES || end != text + size)
        return NULL;
    while (end > text && strchr(WHITESPACE, end[-1]))
        end--;
    source->size = size;
    if (end > text && strchr("]}", end[-1])) // else it is cut short
        source->text = text;
    return source->text;
}

// Parses only the entries that hold the word, taking each for a flat object. False if one is not, or is a
// metric; the whole file must then be parsed.
static bool pick_entries(struct tables *tables, const struct source *source, const char *quoted)
{
    struct error ignored;
    bool valid = true;
    for (const char *hit = source->text; valid && (hit = strcasestr(hit, quoted)); hit++) {
        const char *start = memrchr(source->text, '{', (size_t)(hit - source->text));
        json_t *entry =
            start ? json_loads(start, JSON_DISABLE_EOF_CHECK | JSON_DECODE_INT_AS_REAL, NULL) : NULL;
        json_t *standard = json_object();
        valid = entry && !json_member_string(entry, "MetricName");
        if (valid)
            valid = add_entry(tables, &source->file, entry, standard, &ignored);
        json_decref(entry);
        json_decref(standard);
    }
    return valid;
}

// Takes in the events under a word by searching the file's text. False if the whole file must be parsed
// instead.
static bool search_source(struct tables *tables, struct source *source, const char *quoted)
{
    if (!text_of(tables, source))
        return false;
    if (++source->searches > SEARCHES_MAX)
        return false;
    if (!strcasestr(source->text, quoted))
        return true;
    if (source->size <= PARSED_WHOLE_BYTES)
        return false;
    return pick_entries(tables, source, quoted);
}

// Takes in what the files have under a word, or with NULL all that they have.
static bool parse_sources(struct tables *tables, const char *word, struct error *error)
{
    if (!select_files(tables, error))
        return false;
    const char *quoted = word ? arena_printf(tables->arena, "\"%s\"", word) : NULL;
    vec_each (source, &tables->sources) {
        if (source->parsed || source->file.is_standard)
            continue;
        if (quoted && search_source(tables, source, quoted))
            continue;
        if (!parse_source(tables, source, error))
            return false;
    }
    return true;
}

bool tables_find_event(struct tables *tables, const char *name, table_event_vec *found, struct error *error)
{
    *found = (table_event_vec){0};
    const char *key = text_lower(tables->arena, name);
    if (!parse_sources(tables, name, error))
        return false;
    // A name that the search missed may be in a damaged part of a file, which only parsing reports.
    if (map_find_string(&tables->names, key) == NO_INDEX && !parse_sources(tables, NULL, error))
        return false;
    const size_t slot = map_find_string(&tables->names, key);
    if (slot != NO_INDEX)
        vec_each (index, &tables->by_name.items[slot])
            vec_push(tables->arena, found, tables->events.items[*index]);
    return true;
}

bool tables_all_events(struct tables *tables, table_event_vec *all, struct error *error)
{
    const bool valid = parse_sources(tables, NULL, error);
    *all = tables->events;
    return valid;
}

bool tables_all_metrics(struct tables *tables, metric_definition_vec *all, struct error *error)
{
    bool valid = parse_sources(tables, "MetricName", error);
    if (valid && !tables->metrics.count)
        valid = parse_sources(tables, NULL, error);
    *all = tables->metrics;
    return valid;
}

const char *tables_mismatch(const struct tables *tables)
{
    return tables->mismatch;
}
