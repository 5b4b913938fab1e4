#include "tally/figure.h"

#include <math.h>
#include <sys/param.h>

#include "base/clock.h"
#include "event/probe.h"
#include "tally/traits.h"

static const struct group *group_of(const struct plan *plan, size_t counter)
{
    return &plan->groups.items[plan->counters.items[counter].group];
}

// An interval may end between a branch that is subtracted and the entry that it leads to.
static void settle_probe(struct figure *figure, const struct probe_site *site)
{
    if (!site)
        return;
    figure->value = MAX(figure->value, 0);
    if (site->may_be_inlined && figure->value == 0)
        figure->status = status_worse(figure->status, STATUS_NOT_COUNTED);
}

struct figure figure_of_counters(const struct tally *tally, size_t unit, const index_vec *counters,
                                 const struct pmu *part)
{
    const struct plan *plan = tally->plan;
    struct figure figure = {.is_absent = true};
    size_t summed = 0, elsewhere = 0;
    vec_each (index, counters) {
        const struct total *total = tally_at(tally, unit, *index);
        const struct counter *counter = &plan->counters.items[*index];
        const struct group *group = group_of(plan, *index);
        figure.context |= tally->contexts[*index];
        if ((part && group->pmu != part && !source_is_shared(counter->source)) ||
            (!total->places && status_has_value(total->status)))
            continue;
        const struct probe_site *site = counter->encoding.probe;
        const double sign = site && site->subtracts ? -1 : 1;
        figure.value += sign * total->value * plan->events->items[counter->event].scale;
        // A probe's sites all cover the same time and places.
        if (!site || !summed) {
            figure.enabled += total->enabled;
            figure.running += total->running;
            figure.places += total->places;
        }
        if (!total->elsewhere)
            figure.status = status_worse(figure.status, total->status);
        figure.is_absent = false;
        figure.lacks_kernel |=
            counter->source == SOURCE_KERNEL && total->status != STATUS_SIMULATED &&
            status_has_value(total->status) &&
            tally->contexts[*index] != plan->events->items[counter->event].modifiers.context;
        // On CPUs of one type, every event is that type's.
        if (plan->core_types.count && group->kind == PMU_CORE && counters->count == 1 &&
            tally->units->aggregation.mode != AGGREGATE_CPU)
            figure.core_type = group->pmu;
        summed++;
        elsewhere += total->elsewhere;
    }
    if (summed == elsewhere)
        figure.status = STATUS_NOT_COUNTED;
    else
        settle_probe(&figure, plan->counters.items[counters->items[0]].encoding.probe);
    figure.running_percent = figure.enabled > 0 ? 100 * figure.running / figure.enabled : 100;
    return figure;
}

static enum alarm alarm_of(const struct metric_definition *definition, double value, double threshold)
{
    static const enum alarm levels[] = {ALARM_HIGH, ALARM_MEDIUM, ALARM_LOW};
    static_assert(LENGTH(levels) == METRIC_ALARMS, "one level for each of a definition's bounds");
    if (!isnan(threshold))
        return threshold != 0 ? ALARM_HIGH : ALARM_GOOD;
    for (unsigned i = 0; i < METRIC_ALARMS; i++)
        if (definition->alarms[i] > 0 && value > definition->alarms[i])
            return levels[i];
    return ALARM_NONE;
}

// Gathers what a metric's operands have in common, and whether they may be combined at all.
struct operand_summary {
    struct figure figure;
    bool has_context, has_core_type;
    bool contexts_differ, core_types_differ;
    enum status worst;
    const struct group *group; // of the last operand on a PMU
    bool groups_differ;
};

static void add_operand(struct operand_summary *summary, const struct figure *operand,
                        const struct operand *binding, const struct event *event, const struct group *group)
{
    struct figure *figure = &summary->figure;
    summary->worst = status_worse(summary->worst, operand->status);
    figure->is_absent |= operand->is_absent;
    figure->lacks_kernel |= operand->lacks_kernel;
    figure->places = MAX(figure->places, operand->places);
    if (status_has_value(operand->status))
        figure->status = status_worse(figure->status, operand->status);
    if (operand->status == STATUS_SCALED)
        figure->running_percent = MIN(figure->running_percent, operand->running_percent);
    if (event_is_tool(event) || event->symbol || event_is_probe(event))
        return;
    if (!binding->has_own_context) {
        summary->contexts_differ |= summary->has_context && figure->context != operand->context;
        figure->context = operand->context;
        summary->has_context = true;
    }
    summary->core_types_differ |= summary->has_core_type && figure->core_type != operand->core_type;
    figure->core_type = summary->core_types_differ ? NULL : operand->core_type;
    summary->has_core_type = true;
    if (group->pmu) {
        summary->groups_differ |=
            summary->group && summary->group->pmu == group->pmu && summary->group != group;
        summary->group = group;
    }
}

// What nobody asked for is shown only if its operands cover the same CPUs and the same time.
static bool is_consistent(const struct operand_summary *summary, const struct metric *metric)
{
    const bool was_multiplexed_apart = summary->groups_differ && summary->figure.status == STATUS_SCALED;
    return !summary->contexts_differ &&
           (metric->requested || !(summary->core_types_differ || was_multiplexed_apart));
}

// As in perf, formulas take the times that the tool measures itself in seconds.
double figure_value_in_formula(const struct event *event, double value)
{
    if (event_is_tool(event) && traits_of_event(event).dimension == DIMENSION_NANOSECONDS)
        return value / NS_PER_SECOND;
    return value;
}

struct figure figure_of_metric(struct arena *arena, const struct tally *tally, size_t unit, size_t index,
                               const struct pmu *part, enum alarm *alarm)
{
    const struct plan *plan = tally->plan;
    const struct metric *metric = &plan->metrics->items[index];
    const struct program *program = metric->program;
    struct operand_summary summary = {.figure = {.context = metric->context, .running_percent = 100}};
    if (metric->definition->absence)
        summary.worst = STATUS_NOT_SUPPORTED;
    double *operands = arena_array(arena, double, program->operands.count);
    for (size_t i = 0; i < program->operands.count; i++) {
        const index_vec *counters = &plan->operand_counters[index][i];
        operands[i] = NAN;
        if (metric->operands[i].event == NO_INDEX) {
            if (i < program->value_operands)
                summary.worst = status_worse(summary.worst, STATUS_NOT_SUPPORTED);
            continue;
        }
        const struct event *event = &plan->events->items[metric->operands[i].event];
        const struct figure operand = figure_of_counters(tally, unit, counters, part);
        if (status_has_value(operand.status))
            operands[i] = figure_value_in_formula(event, operand.value);
        if (i < program->value_operands)
            add_operand(&summary, &operand, &metric->operands[i], event, group_of(plan, counters->items[0]));
    }
    const double *values = program_run(arena, program, operands);
    struct figure figure = summary.figure;
    figure.value = values[program->value] * (metric->definition->scale > 0 ? metric->definition->scale : 1);
    if (isfinite(figure.value) && is_consistent(&summary, metric))
        *alarm = alarm_of(metric->definition, figure.value,
                          program->threshold == NO_INDEX ? NAN : values[program->threshold]);
    else if (!status_has_value(summary.worst))
        figure.status = summary.worst;
    else
        figure.status = summary.contexts_differ ? STATUS_DENIED : STATUS_NOT_COUNTED;
    if (summary.contexts_differ)
        figure.context = metric->context;
    return figure;
}
