#include "metrics/library.h"

#include <ctype.h>
#include <string.h>

#include "arch/vendor.h"
#include "base/text.h"
#include "event/perfmon_metrics.h"
#include "metrics/builtin.h"

// A lower rank hides a higher one.
enum rank { RANK_USER, RANK_TABLE, RANK_BUILTIN };

struct entry {
    struct metric_definition definition;
    enum rank rank;
};

struct library {
    struct arena *arena;
    VEC(struct entry) entries; // by rank
    struct map index;          // see key_of
};

static const char *key_of(struct arena *arena, const char *name, const char *core_type)
{
    return core_type ? arena_printf(arena, "%s/%s", core_type, name) : name;
}

// False if an earlier definition hides it.
static bool add(struct library *library, struct metric_definition definition, enum rank rank)
{
    const char *key = key_of(library->arena, definition.name, definition.core_type);
    if (map_intern_string(library->arena, &library->index, key, library->entries.count) !=
        library->entries.count)
        return false;
    vec_push(library->arena, &library->entries, {definition, rank});
    return true;
}

// Intel's hundreds of formulas take longer to translate than the rest of a run, so each waits until it is
// used.
static const struct metric_definition *definition_of(const struct library *library, struct entry *entry)
{
    if (entry->definition.untranslated)
        perfmon_translate(library->arena, &entry->definition);
    return &entry->definition;
}

static bool add_user_definition(struct library *library, const char *text, struct error *error)
{
    text = text_skip_bom(text);
    const size_t name_length = strcspn(text, "=");
    const char *name = text_trim(library->arena, text, name_length);
    size_t valid = 0;
    while (isalnum((unsigned char)name[valid]) || (name[valid] && strchr("_.-", name[valid])))
        valid++;
    if (!text[name_length] || !*name || name[valid]) {
        error_set(error, "--metric takes NAME=FORMULA, with a name of letters, digits, '_', '-' and '.'");
        error_set_remedy(error, "for example: --metric 'cpi=cycles / instructions'");
        return point_at(error, text, valid);
    }
    const struct metric_definition definition = {
        .name = name, .formula = text + name_length + 1, .description = "", .unit = "", .from_user = true};
    if (!add(library, definition, RANK_USER))
        return fail(error, "the metric %.200s is defined twice", name);
    return true;
}

static void add_vendor_metrics(struct library *library, struct machine *machine)
{
    const pmu_vec *cores = pmu_cores(machine);
    vec_each (pmu, cores) {
        const struct vendor *vendor = vendor_of(machine, *pmu);
        for (const struct metric_definition *at = vendor->metrics ? vendor->metrics(machine, *pmu) : NULL;
             at && at->name; at++) {
            struct metric_definition definition = *at;
            definition.core_type = cores->count > 1 ? (*pmu)->name : NULL;
            add(library, definition, RANK_BUILTIN);
        }
    }
}

struct library *library_new(struct resolver *resolver, const string_vec *user_definitions, bool with_tables,
                            struct error *error)
{
    struct library *library = arena_new(resolver->arena, struct library);
    library->arena = resolver->arena;
    vec_each (text, user_definitions)
        if (!add_user_definition(library, *text, error))
            return NULL;
    metric_definition_vec from_tables = {0};
    if (with_tables && !tables_all_metrics(resolver->tables, &from_tables, error))
        return NULL;
    vec_each (definition, &from_tables)
        add(library, *definition, RANK_TABLE);
    for (const struct metric_definition *definition = builtin_metrics; definition->name; definition++)
        add(library, *definition, RANK_BUILTIN);
    add_vendor_metrics(library, resolver->machine);
    return library;
}

definition_list library_user_metrics(const struct library *library)
{
    definition_list list = {0};
    vec_each (entry, &library->entries)
        if (entry->rank == RANK_USER)
            vec_push(library->arena, &list, &entry->definition);
    return list;
}

static bool is_named(const struct metric_definition *definition, const char *name)
{
    return strcasecmp(definition->name, name) == 0;
}

static bool is_in_group(const struct metric_definition *definition, const char *group)
{
    for (const char *at = definition->groups; at && *at; at += strspn(at, "; ")) {
        const size_t length = strcspn(at, ";");
        if (length == strlen(group) && strncasecmp(at, group, length) == 0)
            return true;
        at += length;
    }
    return false;
}

// A table for one core type hides nothing of another's.
static bool is_hidden_by(const definition_list *list, size_t count,
                         const struct metric_definition *definition)
{
    for (size_t i = 0; i < count; i++) {
        const char *core_type = list->items[i]->core_type;
        if (!core_type || !definition->core_type || text_equal(core_type, definition->core_type))
            return true;
    }
    return false;
}

static definition_list select_by(const struct library *library, const char *name,
                                 bool (*matches)(const struct metric_definition *, const char *))
{
    definition_list list = {0};
    enum rank rank = RANK_USER;
    size_t of_lower_ranks = 0;
    vec_each (entry, &library->entries) {
        if (entry->rank != rank)
            of_lower_ranks = list.count;
        rank = entry->rank;
        if (matches(&entry->definition, name) && !is_hidden_by(&list, of_lower_ranks, &entry->definition))
            vec_push(library->arena, &list, definition_of(library, entry));
    }
    return list;
}

definition_list library_select(const struct library *library, const char *name)
{
    const definition_list named = select_by(library, name, is_named);
    return named.count ? named : select_by(library, name, is_in_group);
}

const struct metric_definition *library_find(const struct library *library, const char *name,
                                             const char *core_type)
{
    size_t index = map_find_string(&library->index, key_of(library->arena, name, core_type));
    if (index == NO_INDEX)
        index = map_find_string(&library->index, name);
    return index == NO_INDEX ? NULL : definition_of(library, &library->entries.items[index]);
}

const char *library_nearest(const struct library *library, const char *name)
{
    struct nearest nearest = {.typed = name};
    vec_each (entry, &library->entries) {
        nearest_offer(&nearest, entry->definition.name);
        const string_vec groups = entry->definition.groups
                                      ? text_split(library->arena, entry->definition.groups, ";")
                                      : (string_vec){0};
        vec_each (group, &groups)
            nearest_offer(&nearest, *group);
    }
    return nearest.best;
}

void library_add_to_catalog(const struct library *library, catalog *entries)
{
    vec_each (entry, &library->entries) {
        const struct metric_definition *definition = definition_of(library, entry);
        vec_push(library->arena, entries,
                 {.name = definition->name,
                  .kind = "metric",
                  .pmu = definition->core_type,
                  .description = definition->description,
                  .definition = definition->formula,
                  .groups = definition->groups});
    }
}
