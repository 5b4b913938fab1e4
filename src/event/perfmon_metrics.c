#include "event/perfmon_metrics.h"

#include <string.h>

#include "base/text.h"
#include "event/perfmon_formula.h"

struct perfmon_metric {
    const struct perfmon_file *file;
    struct json_view entry, own_name, legacy_name;
    const char *name;
    bool is_tma, is_percent, is_estimate;
};

struct perfmon_file {
    VEC(struct perfmon_metric *) metrics;
    struct json_view latencies;
};

static bool holds(struct json_view view, const char *text)
{
    return view.size && memmem(view.text, view.size, text, strlen(text));
}

static bool views_equal(struct json_view a, struct json_view b)
{
    return a.size && a.size == b.size && memcmp(a.text, b.text, a.size) == 0;
}

// Parents come before their children.
static const char *parent_of(const struct perfmon_file *file, struct json_view name)
{
    for (size_t i = name.size ? file->metrics.count : 0; i--;)
        if (views_equal(file->metrics.items[i]->own_name, name))
            return file->metrics.items[i]->name;
    return NULL;
}

// Level 1 also has the figures that stand beside the tree, which are no shares of the slots.
static bool is_root(const struct perfmon_metric *metric, const json_members *entry)
{
    return metric->is_tma && json_view_is(json_members_get(entry, "CountDomain"), "Slots") &&
           !holds(metric->own_name, "Info_") && !holds(metric->own_name, "Bottleneck_");
}

static const char *groups_of(struct arena *arena, const struct perfmon_metric *metric,
                             const json_members *entry, const char *parent)
{
    const char *own = json_members_string(arena, entry, "MetricGroup", NULL);
    const struct json_view level = json_members_get(entry, "Level");
    if (level.size != 1 || (!parent && !is_root(metric, entry)))
        return own;
    const char *siblings = parent ? arena_printf(arena, ";%s_group", parent) : "";
    return arena_printf(arena, "TopdownL%c;tma_L%c_group%s%s%s", *level.text, *level.text, siblings,
                        own ? ";" : "", own ? own : "");
}

// As Intel spells it in perf's language.
static const char *unit_of(struct arena *arena, const struct perfmon_metric *metric,
                           const json_members *entry)
{
    static const char spellings[][2][16] = {
        {"percent", "%"}, {"per instruction", "per_instr"}, {"per second", "per_sec"}, {"MB/sec", "MB/s"}};
    const char *unit = json_members_string(arena, entry, "UnitOfMeasure",
                                           holds(metric->legacy_name, "MB/s") ? "MB/sec" : "");
    for (size_t i = 0; i < LENGTH(spellings); i++)
        if (text_equal(unit, spellings[i][0]))
            return spellings[i][1];
    return unit;
}

static void add_metric(struct arena *arena, struct perfmon_file *file, struct perfmon_metric *metric,
                       const json_members *entry, const char *core_type, metric_definition_vec *metrics)
{
    struct metric_definition definition = {
        .name = metric->name,
        .unit = unit_of(arena, metric, entry),
        .scale = metric->is_percent ? 100 : 1,
        .core_type = core_type,
    };
    if (holds(json_members_get(entry, "Events"), PERFMON_LATENCY_SUFFIX)) {
        definition.untranslated = arena_copy(arena, metric, 1, sizeof *metric);
        vec_push(arena, metrics, definition);
        definition.name = metric->name = arena_printf(arena, "%s_estimated", metric->name);
        metric->is_estimate = true;
    }
    definition.parent = parent_of(file, json_members_get(entry, "ParentCategory"));
    definition.groups = groups_of(arena, metric, entry, definition.parent);
    definition.untranslated = metric;
    vec_push(arena, metrics, definition);
    vec_push(arena, &file->metrics, metric);
}

void perfmon_add_metrics(struct arena *arena, const struct table_index *index, const char *core_type,
                         struct json_view latencies, metric_definition_vec *metrics)
{
    struct perfmon_file *file = arena_new(arena, struct perfmon_file);
    file->latencies = json_view_get(latencies, "Data");
    json_members entry = {0};
    vec_each (item, &index->metrics) {
        struct json_cursor cursor = json_cursor_at(item->entry);
        const char *name = json_view_string(arena, item->name);
        entry.count = 0;
        if (!name || !json_take_members(arena, &cursor, &entry))
            continue;
        struct perfmon_metric *metric = arena_new(arena, struct perfmon_metric);
        *metric = (struct perfmon_metric){
            .file = file,
            .entry = item->entry,
            .own_name = item->name,
            .legacy_name = json_members_get(&entry, "LegacyName"),
            .is_tma = json_view_is(json_members_get(&entry, "Category"), "TMA"),
            .is_percent = json_view_is(json_members_get(&entry, "UnitOfMeasure"), "percent"),
        };
        metric->name = metric->is_tma ? arena_printf(arena, "tma_%s", text_lower(arena, name)) : name;
        add_metric(arena, file, metric, &entry, core_type, metrics);
    }
}

static const struct perfmon_metric *find_by_legacy_name(const struct perfmon_file *file, const char *name)
{
    vec_each (metric, &file->metrics)
        if (json_view_is((*metric)->legacy_name, name))
            return *metric;
    return NULL;
}

static const char *string_under(struct arena *arena, struct json_view object, const char *key)
{
    const char *text = json_view_string(arena, json_view_get(object, key));
    return text ? text : "";
}

// The big cores' thresholds have aliases, for metrics in percent.
static bool alias_thresholds(struct arena *arena, const struct perfmon_file *file, struct json_view list,
                             perfmon_alias_vec *aliases)
{
    const json_views items = json_view_items(arena, list);
    vec_each (item, &items) {
        const struct perfmon_metric *metric = find_by_legacy_name(file, string_under(arena, *item, "Value"));
        if (!metric)
            return false;
        const char *name = perfmon_escape(arena, metric->name);
        vec_push(arena, aliases,
                 {.name = string_under(arena, *item, "Alias"),
                  .text = metric->is_percent ? arena_printf(arena, "(100 * %s)", name) : name});
    }
    return true;
}

// Atom's name the metrics in place, and take them as fractions.
static bool alias_legacy_names(struct arena *arena, const struct perfmon_file *file, const char *formula,
                               perfmon_alias_vec *aliases)
{
    for (const char *at = formula; (at = strstr(at, "metric_")); at++) {
        const char *name = arena_strndup(arena, at, strcspn(at, " <>"));
        const struct perfmon_metric *metric = find_by_legacy_name(file, name);
        if (!metric)
            return false;
        vec_push(arena, aliases, {.name = name, .text = perfmon_escape(arena, metric->name)});
    }
    return true;
}

// NULL if there is none, or it names a metric that the file lacks.
static const char *threshold_of(struct arena *arena, const struct perfmon_file *file,
                                struct json_view threshold)
{
    const char *formula = string_under(arena, threshold, "Formula");
    perfmon_alias_vec aliases = {0};
    if (!alias_thresholds(arena, file, json_view_get(threshold, "ThresholdMetrics"), &aliases) ||
        !alias_legacy_names(arena, file, formula, &aliases) || !aliases.count)
        return NULL;
    return perfmon_rewrite(arena, formula, &aliases);
}

static perfmon_alias_vec aliases_of(struct arena *arena, const struct perfmon_metric *metric,
                                    const json_members *entry)
{
    perfmon_alias_vec aliases = {0};
    const json_views events = json_view_items(arena, json_members_get(entry, "Events"));
    const json_views constants = json_view_items(arena, json_members_get(entry, "Constants"));
    vec_each (event, &events) {
        const char *name = string_under(arena, *event, "Name");
        struct perfmon_alias alias = {.name = string_under(arena, *event, "Alias"),
                                      .text = perfmon_event(arena, name)};
        if (metric->is_estimate && text_ends_with(name, PERFMON_LATENCY_SUFFIX)) {
            const char *stem = arena_strndup(arena, name, strcspn(name, ":"));
            const struct json_view mean = json_view_get(json_view_get(metric->file->latencies, stem), "MEAN");
            alias.is_unknown = !mean.size;
            if (mean.size)
                alias.text = arena_strndup(arena, mean.text, mean.size);
        }
        vec_push(arena, &aliases, alias);
    }
    vec_each (constant, &constants)
        vec_push(arena, &aliases,
                 {.name = string_under(arena, *constant, "Alias"),
                  .text = perfmon_constant(arena, string_under(arena, *constant, "Name"), metric->is_tma)});
    return aliases;
}

void perfmon_translate(struct arena *arena, struct metric_definition *definition)
{
    const struct perfmon_metric *metric = definition->untranslated;
    definition->untranslated = NULL;
    struct arena scratch = {0};
    const json_members entry = json_view_members(&scratch, metric->entry);
    const perfmon_alias_vec aliases = aliases_of(&scratch, metric, &entry);
    const char *formula = json_members_string(&scratch, &entry, "Formula", "");
    if (metric->is_percent)
        formula = perfmon_as_fraction(&scratch, formula);
    const char *threshold = threshold_of(&scratch, metric->file, json_members_get(&entry, "Threshold"));
    definition->formula = arena_strdup(arena, perfmon_rewrite(&scratch, formula, &aliases));
    definition->threshold = threshold ? arena_strdup(arena, threshold) : NULL;
    definition->description = json_members_string(arena, &entry, "BriefDescription", "");
    if (metric->is_estimate)
        definition->description =
            arena_printf(arena, "An estimate, from Intel's typical latencies. %s", definition->description);
    arena_free(&scratch);
}
