#include "tally/rows.h"

#include <math.h>
#include <string.h>
#include <sys/param.h>

#include "base/real.h"
#include "base/text.h"
#include "tally/figure.h"

struct builder {
    struct arena *arena;
    const struct tally *tally;
    const struct plan *plan;
    const struct aggregation *aggregation;
    index_vec *hosted; // by event: its metrics
    index_vec unhosted;
    bool is_interval;
    row_vec rows;
};

static const char *scope_of(const struct builder *builder, const char *unit_id, const struct pmu *pmu)
{
    if (!pmu)
        return unit_id;
    return builder->aggregation->mode == AGGREGATE_ALL
               ? pmu->name
               : arena_printf(builder->arena, "%s/%s", unit_id, pmu->name);
}

static struct row row_for(const struct builder *builder, size_t unit, const struct figure *figure,
                          const struct pmu *part)
{
    const char *unit_id = builder->tally->units->list.items[unit].id;
    const bool has_value = status_has_value(figure->status);
    return (struct row){
        .status = figure->status,
        .scope = scope_of(builder, unit_id,
                          part                                          ? part
                          : builder->aggregation->mode == AGGREGATE_ALL ? figure->core_type
                                                                        : NULL),
        .context = context_name(builder->arena, figure->context),
        .value = has_value ? figure->value : NAN,
        .noise_percent = NAN,
        .running_percent = figure->status == STATUS_SCALED               ? figure->running_percent
                           : figure->status == STATUS_COUNTED            ? 100
                           : figure->enabled > 0 && figure->running == 0 ? 0
                                                                         : NAN,
        .role = part ? ROLE_PART : ROLE_WHOLE,
        .places = figure->places,
        .unit_id = unit_id,
        .pmu = part ? part->name : NULL,
        .run_time = figure->running,
        .share_percent = NAN,
    };
}

static void add_metric(struct builder *builder, size_t unit, size_t index, const struct row *host,
                       const struct pmu *part)
{
    const struct metric *metric = &builder->plan->metrics->items[index];
    enum alarm alarm = ALARM_NONE;
    const struct figure figure = figure_of_metric(builder->arena, builder->tally, unit, index, part, &alarm);
    struct row row = row_for(builder, unit, &figure, part);
    row.kind = ROW_METRIC;
    row.name = row.perf_name = metric->name;
    row.cgroup = metric->cgroup;
    row.unit = metric->definition->unit;
    row.definition = metric->definition;
    row.alarm = alarm;
    row.is_requested = metric->requested;
    row.follows_event = host != NULL;
    row.is_hidden =
        (!metric->requested && !status_has_value(row.status)) || (figure.is_absent && (part || unit));
    if (host) {
        row.role = host->role;
        row.unit_id = host->unit_id;
        row.is_core_type = host->is_core_type;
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

static void add_event_row(struct builder *builder, size_t unit, size_t index, struct row row,
                          const struct pmu *part)
{
    const struct event *event = &builder->plan->events->items[index];
    const struct unit *place = &builder->tally->units->list.items[unit];
    row.name = event->name;
    row.cgroup = event->cgroup;
    row.unit = event->unit;
    row.origin = event->origin;
    row.is_fractional = !real_is_whole(event->scale);
    if (event_is_tool(event))
        row.scope = "all";
    if (event->per_core && place->core && !builder->aggregation->show_each_thread)
        row.scope = row.unit_id = place->core;
    vec_push(builder->arena, &builder->rows, row);
    vec_each (metric, &builder->hosted[index])
        add_metric(builder, unit, *metric, &row, part);
}

static bool has_row_in(const struct builder *builder, const struct event *event, size_t unit)
{
    const struct unit *place = &builder->tally->units->list.items[unit];
    if (event->origin == ORIGIN_HIDDEN || (event->origin == ORIGIN_FOOTER && builder->is_interval))
        return false;
    if (event_is_tool(event))
        return unit == 0;
    return !event->per_core || !place->core || builder->aggregation->show_each_thread ||
           place->next_sibling >= unit;
}

static bool is_split(const struct builder *builder, const struct event *event)
{
    const bool is_core = event->encodings.items[0].kind == PMU_CORE;
    return is_core ? builder->plan->core_types.count && !builder->aggregation->merge_core_types
                   : builder->aggregation->split_devices && event->encodings.count > 1;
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

static void add_event(struct builder *builder, size_t unit, size_t index)
{
    const struct plan *plan = builder->plan;
    const struct event *event = &plan->events->items[index];
    if (!has_row_in(builder, event, unit))
        return;
    const struct figure whole = figure_of_counters(builder->tally, unit, &plan->event_counters[index], NULL);
    if (whole.is_absent && builder->aggregation->mode != AGGREGATE_ALL)
        return;
    const index_vec parts = is_split(builder, event) ? parts_of(builder, unit, index) : (index_vec){0};
    const bool is_named_apart =
        parts.count == 1 && (event->encodings.count > 1 || !strchr(event->encodings.items[0].label, '['));
    struct row row = row_for(builder, unit, &whole, NULL);
    row.role = parts.count > 1 ? ROLE_TOTAL : ROLE_WHOLE;
    row.is_core_type = event->encodings.items[0].kind == PMU_CORE;
    row.perf_name = perf_name_of(
        builder, event, is_named_apart ? plan->counters.items[parts.items[0]].encoding.label : event->name,
        &whole);
    add_event_row(builder, unit, index, row, NULL);
    for (size_t i = 0; parts.count > 1 && i < parts.count; i++) {
        const struct encoding *encoding = &plan->counters.items[parts.items[i]].encoding;
        const struct figure figure = figure_of_counters(
            builder->tally, unit, &(index_vec){.items = &parts.items[i], .count = 1}, NULL);
        struct row part = row_for(builder, unit, &figure, encoding->pmu);
        part.is_core_type = row.is_core_type;
        part.perf_name = perf_name_of(builder, event, encoding->label, &figure);
        part.share_percent = row.value > 0 ? 100 * part.value / row.value : NAN;
        add_event_row(builder, unit, index, part, encoding->pmu);
    }
}

static void add_in_unit(struct builder *builder, size_t unit, size_t item)
{
    const size_t events = builder->plan->events->count;
    if (item < events)
        add_event(builder, unit, item);
    else if (builder->unhosted.count)
        add_metric(builder, unit, builder->unhosted.items[item - events], NULL, NULL);
}

row_vec rows_make(struct arena *arena, const struct tally *tally, bool is_interval)
{
    const struct plan *plan = tally->plan;
    struct builder builder = {.arena = arena,
                              .tally = tally,
                              .plan = plan,
                              .aggregation = &tally->units->aggregation,
                              .is_interval = is_interval};
    builder.hosted = arena_array(arena, index_vec, plan->events->count);
    for (size_t i = 0; i < plan->metrics->count; i++) {
        const size_t host = plan->metrics->items[i].host;
        vec_push(arena, host == NO_INDEX ? &builder.unhosted : &builder.hosted[host], i);
    }
    const size_t units = tally->units->list.count, items = plan->events->count + builder.unhosted.count;
    builder.rows.capacity = units * (plan->events->count + plan->metrics->count);
    builder.rows.items = arena_array(arena, struct row, builder.rows.capacity);
    const bool unit_by_unit = builder.aggregation->mode == AGGREGATE_TOPOLOGY;
    for (size_t i = 0; i < units * items; i++)
        add_in_unit(&builder, unit_by_unit ? i / items : i % units, unit_by_unit ? i % items : i / units);
    return builder.rows;
}

void rows_prune(row_vec *rows, bool hide_zeros)
{
    size_t kept = 0;
    bool event_is_hidden = false;
    vec_each (row, rows) {
        if (!row->follows_event)
            event_is_hidden =
                hide_zeros && row->kind == ROW_EVENT && row->value == 0 && row->origin != ORIGIN_FOOTER;
        if (!row->is_hidden && !event_is_hidden)
            rows->items[kept++] = *row;
    }
    rows->count = kept;
}

struct result rows_interval_result(struct arena *arena, const struct tally *tally,
                                   const struct result *header, double seconds)
{
    struct result result = *header;
    result.aggregation = tally->units->aggregation;
    result.time = seconds;
    result.rows = rows_make(arena, tally, true);
    rows_prune(&result.rows, result.aggregation.hide_zeros);
    return result;
}
