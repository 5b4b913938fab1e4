#include "tally/traits.h"

#include <ctype.h>
#include <linux/perf_event.h>
#include <string.h>

#include "base/text.h"
#include "event/builtin.h"
#include "machine/hwmon.h"
#include "metrics/builtin.h"

static enum identity identity_of(const struct event *event)
{
    switch (event->source) {
    case SOURCE_ELAPSED:
        return IDENTITY_WALL_TIME;
    case SOURCE_USER_TIME:
        return IDENTITY_USER_TIME;
    case SOURCE_SYSTEM_TIME:
        return IDENTITY_SYSTEM_TIME;
    case SOURCE_PEAK_MEMORY:
        return IDENTITY_PEAK_MEMORY;
    default:
        if (builtin_is_clock(&event->encodings.items[0].attr))
            return IDENTITY_CPU_CLOCK;
        return text_equal(event->id, "instructions") ? IDENTITY_INSTRUCTIONS : IDENTITY_OTHER;
    }
}

// What a program does is the same on any CPU. How the CPU takes it, and how long that lasts, is not.
static bool depends_on_cpu(const struct event *event)
{
    const struct attr *attr = &event->encodings.items[0].attr;
    if (source_is_memory(event->source) || event->source == SOURCE_SYMBOL ||
        source_is_tool_count(event->source))
        return false;
    if (event_is_tool(event) || builtin_is_clock(attr))
        return true;
    return attr->type != PERF_TYPE_SOFTWARE && attr->type != PERF_TYPE_TRACEPOINT &&
           attr->type != PERF_TYPE_BREAKPOINT;
}

static bool is_level(const struct event *event)
{
    if (event->source == SOURCE_SENSOR)
        return !event->sensor->accumulates;
    return event->snapshot || event->source == SOURCE_CONSTANT || source_is_memory(event->source);
}

struct traits traits_of_event(const struct event *event)
{
    return (struct traits){
        .identity = identity_of(event),
        .dimension = dimension_of_unit(event->unit),
        .better = PREFER_LOWER,
        .depends_on_cpu = depends_on_cpu(event),
        .is_at_once = event->source == SOURCE_PEAK_MEMORY,
        .is_level = is_level(event),
    };
}

static bool counts_whole_cpus(const struct plan *plan, const index_vec *counters)
{
    vec_each (counter, counters)
        if (!plan->groups.items[plan->counters.items[*counter].group].follows_task)
            return true;
    return plan->target->kind == TARGET_CPUS;
}

static enum merging merging_of(const struct plan *plan, const struct event *event, const index_vec *counters)
{
    switch (event->source) {
    case SOURCE_ELAPSED:
    case SOURCE_LARGEST_PROCESS:
        return MERGING_MOST;
    case SOURCE_PEAK_MEMORY:
        return MERGING_PEAK;
    case SOURCE_CONSTANT:
        return MERGING_NONE;
    case SOURCE_SENSOR:
        return event->sensor->accumulates ? MERGING_HOST : MERGING_NONE;
    default:
        if (event->snapshot)
            return MERGING_NONE;
        return counts_whole_cpus(plan, counters) ? MERGING_HOST : MERGING_SUM;
    }
}

struct traits traits_of_counters(const struct plan *plan, const struct event *event,
                                 const index_vec *counters)
{
    struct traits traits = traits_of_event(event);
    traits.merging = merging_of(plan, event, counters);
    return traits;
}

// Of a metric nothing is assumed, unless it raises an alarm when it is high, or is a count for each call.
static enum preference preference_of(const struct metric_definition *definition)
{
    if (definition->higher_is_better)
        return PREFER_HIGHER;
    if (definition->lower_is_better || definition->alarms[0] > 0 || definition == &builtin_per_call)
        return PREFER_LOWER;
    return PREFER_NEITHER;
}

// AMD's unit is "%slots" or "%ops" on Zen 5, and Arm's is "percent of slots".
static bool is_percentage(const char *unit)
{
    return unit && (text_starts_with(unit, "%") || text_starts_with(unit, "percent"));
}

static unsigned topdown_level_of(const struct metric_definition *definition)
{
    static const char prefixes[][12] = {"TopdownL", "Topdown_L", "PipelineL"};
    for (size_t i = 0; definition->groups && i < LENGTH(prefixes); i++) {
        const char *group = strstr(definition->groups, prefixes[i]);
        if (group && isdigit((unsigned char)group[strlen(prefixes[i])]))
            return (unsigned)(group[strlen(prefixes[i])] - '0');
    }
    return 0;
}

struct traits traits_of_metric(const struct metric_definition *definition)
{
    struct traits traits = {
        .dimension = dimension_of_unit(definition->unit),
        .better = preference_of(definition),
        .depends_on_cpu = true,
    };
    if (!definition->from_user && text_equal(definition->name, "cpus_utilized"))
        traits.identity = IDENTITY_CPUS_UTILIZED;
    if (is_percentage(definition->unit))
        traits.topdown_level = topdown_level_of(definition);
    // The vendors' tables have no field for this. Retiring, and its light and heavy operations, are useful
    // work.
    traits.is_lost_slots = traits.topdown_level && !strstr(definition->name, "retiring") &&
                           !strstr(definition->name, "_operations");
    return traits;
}
