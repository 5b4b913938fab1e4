#include "tally/rows.h"

#include <math.h>
#include <string.h>
#include <sys/param.h>

#include "base/real.h"
#include "base/text.h"
#include "tally/figure.h"
#include "tally/recipe.h"
#include "tally/shares.h"
#include "tally/traits.h"

struct builder {
    struct arena *arena;
    const struct tally *tally;
    const struct plan *plan;
    const struct aggregation *aggregation;
    index_vec *hosted; // by event: its metrics
    index_vec unhosted;
    struct traits *event_traits, *metric_traits;
    bool is_interval, has_recipes;
    string_vec marginal_types; // the names of the core types that hardly ran
    row_vec rows;
};

static bool is_marginal(const struct builder *builder, const char *core_type)
{
    vec_each (name, &builder->marginal_types)
        if (text_equal(*name, core_type))
            return true;
    return false;
}

static bool gives_way(const struct builder *builder, const char *core_type)
{
    return is_marginal(builder, core_type) && tally_has_metric_of_busy_type(builder->tally);
}

static bool mixes_core_types(const struct builder *builder, size_t unit)
{
    const struct pmu *seen = NULL;
    for (size_t i = 0; i < builder->plan->counters.count; i++) {
        const struct encoding *encoding = &builder->plan->counters.items[i].encoding;
        if (encoding->kind != PMU_CORE || !tally_at(builder->tally, unit, i)->places)
            continue;
        if (seen && seen != encoding->pmu)
            return true;
        seen = encoding->pmu;
    }
    return false;
}

// The scope of what is defined for one core type. A CPU or a core has only one, and needs no mark.
static const char *scope_on_core_type(const struct builder *builder, size_t unit, const char *core_type)
{
    const char *unit_id = builder->tally->units->list.items[unit].id;
    if (builder->aggregation->mode == AGGREGATE_ALL)
        return core_type;
    return mixes_core_types(builder, unit) ? row_scope_within(builder->arena, unit_id, core_type) : unit_id;
}

static const char *scope_of(const struct builder *builder, const char *unit_id, const struct figure *figure,
                            const struct pmu *part)
{
    if (builder->aggregation->mode != AGGREGATE_ALL)
        return part ? arena_printf(builder->arena, "%s/%s", unit_id, part->name) : unit_id;
    const struct pmu *pmu = part ? part : figure->core_type;
    return pmu ? pmu->name : unit_id;
}

static double running_percent_of(const struct figure *figure)
{
    if (figure->status == STATUS_SCALED)
        return figure->running_percent;
    if (figure->status == STATUS_COUNTED)
        return 100;
    return figure->enabled > 0 && figure->running == 0 ? 0 : NAN;
}

static struct row row_for(const struct builder *builder, size_t unit, const struct figure *figure,
                          const struct pmu *part, struct traits traits)
{
    const char *unit_id = builder->tally->units->list.items[unit].id;
    // A simulator has one model of a CPU, wherever it runs.
    if (figure->status == STATUS_SIMULATED)
        traits.depends_on_cpu = false;
    traits.lacks_kernel = figure->lacks_kernel;
    return (struct row){
        .key = {.scope = scope_of(builder, unit_id, figure, part),
                .context = context_name(builder->arena, figure->context)},
        .traits = traits,
        .status = figure->status,
        .value = status_has_value(figure->status) ? figure->value : NAN,
        .noise_percent = NAN,
        .running_percent = running_percent_of(figure),
        .display = {.perf_id = unit_id,
                    .pmu = part ? part->name : NULL,
                    .role = part ? ROLE_PART : ROLE_WHOLE,
                    .places = figure->places,
                    .tasks = builder->tally->units->list.items[unit].tasks,
                    .run_time = figure->running,
                    .share_percent = NAN},
    };
}

static enum notation notation_of(enum metric_style style)
{
    static const enum notation notations[] = {
        [STYLE_NAMED] = NOTATION_NAMED, [STYLE_RATIO] = NOTATION_RATIO, [STYLE_PERCENT] = NOTATION_PERCENT,
        [STYLE_PLAIN] = NOTATION_PLAIN, [STYLE_WHOLE] = NOTATION_WHOLE, [STYLE_RATE] = NOTATION_RATE,
    };
    assert(style < LENGTH(notations));
    return notations[style];
}

static void tell_apart(struct arena *arena, struct row_key *key, const char *definition)
{
    key->shared_name = key->name;
    key->name = arena_printf(arena, "%s (%s)", key->name, definition);
}

// It follows the metric that it stands in for.
static bool is_needless_fallback(const struct builder *builder, const struct metric *metric)
{
    return metric_is_fallback(metric) && !vec_last(&builder->rows)->display.is_hidden;
}

static void add_metric(struct builder *builder, size_t unit, size_t index, const struct row *host,
                       const struct pmu *part)
{
    const struct metric *metric = &builder->plan->metrics->items[index];
    const struct metric_definition *definition = metric->definition;
    enum alarm alarm = ALARM_NONE;
    const struct figure figure = figure_of_metric(builder->arena, builder->tally, unit, index, part, &alarm);
    struct row row = row_for(builder, unit, &figure, part, builder->metric_traits[index]);
    struct display *display = &row.display;
    row.key.kind = ROW_METRIC;
    row.key.name = display->perf_name = metric->name;
    row.key.cgroup = metric->cgroup;
    if (definition->core_type && !part)
        row.key.scope = scope_on_core_type(builder, unit, definition->core_type);
    row.unit = definition->unit;
    row.definition = metric->requested ? definition->formula : NULL;
    row.origin = metric->requested ? ROW_REQUESTED : ROW_IMPLIED;
    if (builder->has_recipes)
        row.recipe = recipe_of_metric(builder->arena, builder->tally, unit, index, part);
    display->parent = definition->parent;
    display->notation = notation_of(definition->style);
    display->caption = definition->label ? definition->label : definition->unit;
    display->alarm = alarm;
    const bool goes_with_host = host && (part || !metric->requested);
    display->is_marginal =
        goes_with_host ? host->display.is_marginal : gives_way(builder, definition->core_type);
    display->is_hidden =
        (!metric->requested && !status_has_value(row.status)) || (figure.is_absent && (part || unit));
    if (is_needless_fallback(builder, metric))
        display->is_hidden = true;
    if (host && host->key.shared_name && !metric->requested)
        tell_apart(builder->arena, &row.key, host->definition);
    if (host) {
        display->follows_event = true;
        display->role = host->display.role;
        display->perf_id = host->display.perf_id;
        display->is_core_type = host->display.is_core_type;
    }
    vec_push(builder->arena, &builder->rows, row);
}

// perf marks a count that it could take only in user space.
static const char *perf_name_of(const struct builder *builder, const struct event *event, const char *name,
                                const struct figure *figure)
{
    if (figure->context == event->modifiers.context || figure->status == STATUS_SIMULATED ||
        !status_has_value(figure->status))
        return name;
    return arena_printf(builder->arena, "%s%su", name, strpbrk(name, "/:") ? "" : ":");
}

static enum row_origin origin_of(const struct event *event)
{
    if (event->origin == ORIGIN_TYPED)
        return ROW_REQUESTED;
    return event->origin == ORIGIN_FOOTER ? ROW_FOOTER : ROW_IMPLIED;
}

// Whether name= gave it a name that a different event has too.
static bool shares_name(const event_vec *events, const struct event *event)
{
    if (!event->unnamed)
        return false;
    vec_each (other, events)
        if (text_equal(other->name, event->name) && !text_equal(other->unnamed, event->unnamed))
            return true;
    return false;
}

// A tool's figure is the whole target's, unless a simulator gave it to each task.
static bool is_whole_only(const struct builder *builder, size_t index)
{
    const struct event *event = &builder->plan->events->items[index];
    return event_is_tool(event) && (!builder->aggregation->has_total || source_is_shared(event->source));
}

static void add_event_row(struct builder *builder, size_t unit, size_t index, struct row row,
                          const struct pmu *part)
{
    const struct event *event = &builder->plan->events->items[index];
    const struct unit *place = &builder->tally->units->list.items[unit];
    row.key.name = event->name;
    row.definition = event->unnamed;
    if (shares_name(builder->plan->events, event))
        tell_apart(builder->arena, &row.key, event->unnamed);
    row.key.cgroup = event->cgroup;
    row.unit = event->unit;
    row.origin = origin_of(event);
    row.display.is_fractional = !real_is_whole(event->scale);
    row.display.is_core_type = row.display.role != ROLE_WHOLE && event->encodings.items[0].kind == PMU_CORE;
    if (is_whole_only(builder, index))
        row.key.scope = ROW_ALL;
    if (event->per_core && place->core && !builder->aggregation->show_each_thread)
        row.key.scope = row.display.perf_id = place->core;
    vec_push(builder->arena, &builder->rows, row);
    vec_each (metric, &builder->hosted[index])
        add_metric(builder, unit, *metric, &row, part);
}

static bool has_row_in(const struct builder *builder, size_t index, size_t unit)
{
    const struct event *event = &builder->plan->events->items[index];
    const struct unit *place = &builder->tally->units->list.items[unit];
    if (event->origin == ORIGIN_HIDDEN || (event->origin == ORIGIN_FOOTER && builder->is_interval))
        return false;
    if (is_whole_only(builder, index))
        return unit == 0;
    return !event->per_core || !place->core || builder->aggregation->show_each_thread ||
           place->next_sibling >= unit;
}

static bool is_split(const struct builder *builder, const struct event *event)
{
    const bool is_core = event->encodings.items[0].kind == PMU_CORE;
    return is_core
               ? builder->plan->core_types.count && !builder->aggregation->merge_core_types
               : builder->aggregation->split_devices && event->encodings.count > 1 && !event_is_probe(event);
}

// The event's counters that stand in this unit.
static index_vec parts_of(const struct builder *builder, size_t unit, size_t index)
{
    index_vec parts = {0};
    vec_each (counter, &builder->plan->event_counters[index]) {
        const struct total *total = tally_at(builder->tally, unit, *counter);
        if (total->places || !status_has_value(total->status))
            vec_push(builder->arena, &parts, *counter);
    }
    return parts;
}

static void add_part(struct builder *builder, size_t unit, size_t index, size_t counter, double total)
{
    const struct event *event = &builder->plan->events->items[index];
    const struct encoding *encoding = &builder->plan->counters.items[counter].encoding;
    const struct figure figure =
        figure_of_counters(builder->tally, unit, &(index_vec){.items = &counter, .count = 1}, NULL);
    struct row part = row_for(builder, unit, &figure, encoding->pmu, builder->event_traits[index]);
    part.display.perf_name = perf_name_of(builder, event, encoding->label, &figure);
    part.display.share_percent = total > 0 ? 100 * part.value / total : NAN;
    part.display.is_marginal = is_marginal(builder, encoding->pmu->name);
    add_event_row(builder, unit, index, part, encoding->pmu);
}

// The one core type on which a metric needs the event, or NULL.
static const struct pmu *operand_core_type(const struct plan *plan, const struct event *event)
{
    const struct encoding *first = event->encodings.items;
    const bool is_on_one = plan->core_types.count && event->encodings.count == 1 && first->kind == PMU_CORE;
    return is_on_one && event->origin == ORIGIN_METRIC ? first->pmu : NULL;
}

// A metric adds its context to a name= after the encoding got its label.
static const char *operand_label(struct arena *arena, const struct event *event)
{
    const struct encoding *only = event->encodings.items;
    return event->unnamed ? arena_printf(arena, "%s [%s]", event->name, only->pmu->name) : only->label;
}

static void add_event(struct builder *builder, size_t unit, size_t index)
{
    const struct plan *plan = builder->plan;
    const struct event *event = &plan->events->items[index];
    if (!has_row_in(builder, index, unit))
        return;
    const struct figure whole = figure_of_counters(builder->tally, unit, &plan->event_counters[index], NULL);
    if (whole.is_absent && builder->aggregation->mode != AGGREGATE_ALL)
        return;
    const index_vec parts = is_split(builder, event) ? parts_of(builder, unit, index) : (index_vec){0};
    const bool is_named_apart =
        parts.count == 1 && (event->encodings.count > 1 || !strchr(event->encodings.items[0].label, '['));
    const char *name = is_named_apart ? plan->counters.items[parts.items[0]].encoding.label : event->name;
    struct row row = row_for(builder, unit, &whole, NULL, builder->event_traits[index]);
    row.display.role = parts.count > 1 ? ROLE_TOTAL : ROLE_WHOLE;
    row.display.perf_name = perf_name_of(builder, event, name, &whole);
    const struct pmu *core_type = operand_core_type(plan, event);
    if (core_type) {
        row.key.scope = scope_on_core_type(builder, unit, core_type->name);
        row.display.perf_name = perf_name_of(builder, event, operand_label(builder->arena, event), &whole);
        row.display.is_marginal = gives_way(builder, core_type->name);
    }
    add_event_row(builder, unit, index, row, NULL);
    if (parts.count > 1)
        vec_each (counter, &parts)
            add_part(builder, unit, index, *counter, row.value);
}

static void add_in_unit(struct builder *builder, size_t unit, size_t item)
{
    const size_t events = builder->plan->events->count;
    if (item < events)
        add_event(builder, unit, item);
    else if (builder->unhosted.count)
        add_metric(builder, unit, builder->unhosted.items[item - events], NULL, NULL);
}

static row_vec make_rows(struct arena *arena, const struct tally *tally, bool is_interval, bool has_recipes)
{
    const struct plan *plan = tally->plan;
    struct builder builder = {.arena = arena,
                              .tally = tally,
                              .plan = plan,
                              .aggregation = &tally->units->aggregation,
                              .is_interval = is_interval,
                              .has_recipes = has_recipes};
    // Intervals keep the same lines throughout.
    vec_each (type, &plan->core_types)
        if (!is_interval && tally_is_marginal(tally, *type))
            vec_push(arena, &builder.marginal_types, (*type)->name);
    builder.hosted = arena_array(arena, index_vec, plan->events->count);
    builder.event_traits = arena_array(arena, struct traits, plan->events->count);
    builder.metric_traits = arena_array(arena, struct traits, plan->metrics->count);
    for (size_t i = 0; i < plan->events->count; i++)
        builder.event_traits[i] = traits_of_counters(plan, &plan->events->items[i], &plan->event_counters[i]);
    for (size_t i = 0; i < plan->metrics->count; i++) {
        builder.metric_traits[i] = traits_of_metric(plan->metrics->items[i].definition);
        const size_t host = plan->metrics->items[i].host;
        vec_push(arena, host == NO_INDEX ? &builder.unhosted : &builder.hosted[host], i);
    }
    const size_t units = tally->units->list.count, items = plan->events->count + builder.unhosted.count;
    builder.rows.capacity = units * (plan->events->count + plan->metrics->count);
    builder.rows.items = arena_array(arena, struct row, builder.rows.capacity);
    const bool unit_by_unit = builder.aggregation->mode == AGGREGATE_TOPOLOGY;
    for (size_t i = 0; i < units * items; i++)
        add_in_unit(&builder, unit_by_unit ? i / items : i % units, unit_by_unit ? i % items : i / units);
    shares_withdraw_impossible(&builder.rows);
    return builder.rows;
}

row_vec rows_make(struct arena *arena, const struct tally *tally, bool is_interval)
{
    return make_rows(arena, tally, is_interval, false);
}

row_vec rows_make_mergeable(struct arena *arena, const struct tally *tally)
{
    return make_rows(arena, tally, false, true);
}

void rows_prune(row_vec *rows, bool hide_zeros)
{
    size_t kept = 0;
    bool event_is_hidden = false;
    vec_each (row, rows) {
        if (!row->display.follows_event)
            event_is_hidden =
                hide_zeros && row->key.kind == ROW_EVENT && row->value == 0 && row->origin != ROW_FOOTER;
        if (!row->display.is_hidden && !event_is_hidden)
            rows->items[kept++] = *row;
    }
    rows->count = kept;
}

void rows_describe_division(struct arena *arena, const struct tally *tally, bool is_interval,
                            struct result *result)
{
    const struct aggregation *aggregation = &tally->units->aggregation;
    result->division = aggregation_division(aggregation);
    result->has_total = aggregation->has_total;
    result->may_lack_tasks = tally->units->may_lack_tasks;
    result->is_by_program = aggregation->only_programs;
    if (!tally->programs)
        return;
    result->programs = rows_make(arena, tally->programs, is_interval);
    rows_prune(&result->programs, aggregation->hide_zeros);
}

struct result rows_interval_result(struct arena *arena, const struct tally *tally,
                                   const struct result *header, double seconds)
{
    struct result result = *header;
    rows_describe_division(arena, tally, true, &result);
    result.time = seconds;
    result.rows = rows_make(arena, tally, true);
    rows_prune(&result.rows, tally->units->aggregation.hide_zeros);
    return result;
}
