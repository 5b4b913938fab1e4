#include "event/arm_tables.h"

#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "machine/identity.h"

#define TELEMETRY_FOLDER "data/pmu/cpu"

bool arm_is_repository(struct arena *arena, const char *root)
{
    return file_is_folder(file_join(arena, root, TELEMETRY_FOLDER)) ||
           (file_is_folder(file_join(arena, root, "pmu")) &&
            access(file_join(arena, root, "cpus.json"), F_OK) == 0);
}

// A number, in quotes or not.
static bool to_number(struct arena *arena, struct json_view value, uint64_t *number)
{
    if (!value.size)
        return false;
    const char *text = json_view_string(arena, value);
    return text_to_u64(text ? text : arena_strndup(arena, value.text, value.size), number);
}

static uint64_t number_under(struct arena *arena, struct json_view object, const char *key)
{
    uint64_t number = 0;
    return to_number(arena, json_view_get(object, key), &number) ? number : 0;
}

static struct json_view member_of_file(struct arena *arena, const char *path, const char *key)
{
    struct json_view text;
    struct error ignored;
    return table_text_read(arena, path, &text, &ignored) ? json_view_get(text, key) : (struct json_view){0};
}

// The implementer and the part, as in 0x41d40.
static uint64_t cpuid_of(uint64_t midr)
{
    return (midr >> 24 & 0xff) << 12 | (midr >> 4 & 0xfff);
}

const char *arm_core_name(struct arena *arena, struct json_view index, uint64_t midr)
{
    const json_views cpus = json_view_items(arena, json_view_get(index, "cpus"));
    vec_each (cpu, &cpus) {
        const char *name = json_view_string(arena, json_view_get(*cpu, "name"));
        if (!midr || !name || number_under(arena, *cpu, "cpuid") != cpuid_of(midr))
            continue;
        const string_vec words = text_split(arena, text_lower(arena, name), " ");
        return text_join(arena, &words, "-", SIZE_MAX);
    }
    return NULL;
}

const char *arm_events_file(struct arena *arena, const char *root, uint64_t midr)
{
    struct json_view index;
    struct error ignored;
    if (!table_text_read(arena, file_join(arena, root, "cpus.json"), &index, &ignored))
        return NULL;
    const char *name = arm_core_name(arena, index, midr);
    const char *path = name ? arena_printf(arena, "%s/pmu/%s.json", root, name) : NULL;
    return path && access(path, F_OK) == 0 ? path : NULL;
}

static string_vec paths_in(struct arena *arena, const char *folder)
{
    string_vec paths;
    file_list(arena, folder, &paths);
    vec_sort(&paths, text_compare);
    vec_each (path, &paths)
        *path = file_join(arena, folder, *path);
    return paths;
}

// How badly a file suits a core: the newest revision that the core has reached is best, and then the oldest
// of the later ones. UINT64_MAX for another model's.
static uint64_t distance_to(struct arena *arena, const char *path, uint64_t midr)
{
    const struct json_view product = member_of_file(arena, path, "product_configuration");
    if ((number_under(arena, product, "implementer") << 12 | number_under(arena, product, "part_num")) !=
        cpuid_of(midr))
        return UINT64_MAX;
    const uint64_t own = midr & MIDR_REVISION;
    const uint64_t revision = (number_under(arena, product, "major_revision") << 20 |
                               number_under(arena, product, "minor_revision")) &
                              MIDR_REVISION;
    return revision <= own ? own - revision : MIDR_REVISION + revision;
}

const char *arm_telemetry_file(struct arena *arena, const char *root, uint64_t midr)
{
    const char *best = NULL;
    uint64_t least = UINT64_MAX;
    const string_vec families =
        midr ? paths_in(arena, file_join(arena, root, TELEMETRY_FOLDER)) : (string_vec){0};
    vec_each (family, &families) {
        const string_vec paths = paths_in(arena, *family);
        vec_each (path, &paths) {
            const uint64_t distance = distance_to(arena, *path, midr);
            if (distance < least) {
                least = distance;
                best = *path;
            }
        }
    }
    return best;
}

struct table_event arm_event(struct arena *arena, struct json_view name, const json_members *entry,
                             const char *core_type)
{
    uint64_t code = 0;
    const bool has_code = to_number(arena, json_members_get(entry, "code"), &code);
    return (struct table_event){
        .alias = {.name = json_view_string(arena, name),
                  .terms = has_code ? arena_printf(arena, "event=%#jx", (uintmax_t)code) : NULL,
                  .unit = "",
                  .scale = 1},
        .pmu = core_type,
        .description = json_members_string(arena, entry, "description", ""),
    };
}

// The metrics of one file.
struct family {
    struct arena *arena;
    metric_definition_vec metrics;
    json_views nodes; // of the decision tree
};

static struct metric_definition *find(const struct family *family, struct json_view name)
{
    vec_each (metric, &family->metrics)
        if (json_view_is(name, metric->name))
            return metric;
    return NULL;
}

static void join_group(struct arena *arena, struct metric_definition *metric, const char *group)
{
    metric->groups = metric->groups ? arena_printf(arena, "%s;%s", metric->groups, group) : group;
}

static void add_groups(const struct family *family, struct json_view groups)
{
    const json_members all = json_view_members(family->arena, groups);
    vec_each (group, &all) {
        const char *name = json_view_string(family->arena, group->key);
        const json_views members = json_view_items(family->arena, json_view_get(group->value, "metrics"));
        vec_each (member, &members) {
            struct metric_definition *metric = find(family, *member);
            if (metric && name)
                join_group(family->arena, metric, name);
        }
    }
}

// A node's next items are metrics, which are its children, or groups, which are advice on what to count next.
static void add_branches(const struct family *family, struct json_view names, const char *parent,
                         unsigned level)
{
    enum { LEVEL_MAX = 6 };
    const json_views items = json_view_items(family->arena, names);
    vec_each (name, &items) {
        struct metric_definition *metric = find(family, *name);
        if (!metric || level > LEVEL_MAX || (metric->groups && strstr(metric->groups, "TopdownL")))
            continue;
        metric->parent = parent;
        join_group(family->arena, metric, arena_printf(family->arena, "TopdownL%u", level));
        vec_each (node, &family->nodes)
            if (json_view_is(json_view_get(*node, "name"), metric->name))
                add_branches(family, json_view_get(*node, "next_items"), metric->name, level + 1);
    }
}

static void add_metric(struct family *family, const struct table_item *item, const char *core_type)
{
    struct arena *arena = family->arena;
    const json_members entry = json_view_members(arena, item->entry);
    const char *unit = json_members_string(arena, &entry, "units", "");
    const struct metric_definition metric = {
        .name = json_view_string(arena, item->name),
        .formula = json_members_string(arena, &entry, "formula", ""),
        .description = json_members_string(arena, &entry, "description", ""),
        .unit = text_starts_with(unit, "percent") ? "%" : unit,
        .core_type = core_type,
    };
    if (metric.name)
        vec_push(arena, &family->metrics, metric);
}

void arm_add_metrics(struct arena *arena, const struct table_index *index, const char *core_type,
                     metric_definition_vec *metrics)
{
    const struct json_view methods = json_members_get(&index->others, "methodologies");
    const struct json_view tree =
        json_view_get(json_view_get(methods, "topdown_methodology"), "decision_tree");
    struct family family = {.arena = arena, .nodes = json_view_items(arena, json_view_get(tree, "metrics"))};
    vec_each (item, &index->metrics)
        add_metric(&family, item, core_type);
    add_groups(&family, json_view_get(json_members_get(&index->others, "groups"), "metrics"));
    add_branches(&family, json_view_get(tree, "root_nodes"), NULL, 1);
    vec_each (metric, &family.metrics)
        vec_push(arena, metrics, *metric);
}
