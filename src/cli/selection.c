#include "cli/selection.h"

#include <linux/perf_event.h>
#include <string.h>
#include <sys/param.h>

#include "base/text.h"
#include "cli/cgroups.h"
#include "engine/readouts.h"
#include "engine/smi.h"
#include "metrics/common.h"
#include "metrics/implied.h"

struct selector {
    const struct options *options;
    const struct engine *lead;
    struct resolver *resolver;
    const struct target *target;
    struct selection *selection;
    struct error *error;
};

static bool add(const struct selector *selector, const char *list, enum event_origin origin)
{
    return resolve_list(selector->resolver, list, origin, &selector->selection->events, selector->error);
}

static bool set_filter(const struct selector *selector, size_t first, const char *filter)
{
    const event_vec *events = &selector->selection->events;
    for (struct event *event = events->items + first; event < events->items + events->count; event++) {
        if (event->encodings.items[0].attr.type != PERF_TYPE_TRACEPOINT) {
            error_set(selector->error, "--filter is for tracepoints, and %s is not one", event->name);
            return remedy(selector->error, "give the tracepoints an -e of their own");
        }
        event->filter = filter;
    }
    return true;
}

// `ends` gets how many events there are after each -e.
static bool add_typed(const struct selector *selector, index_vec *ends)
{
    const event_vec *events = &selector->selection->events;
    vec_each (option, &selector->options->events) {
        const size_t first = events->count;
        if (!add(selector, option->list, ORIGIN_TYPED))
            return false;
        if (option->filter && !set_filter(selector, first, option->filter))
            return false;
        vec_push(selector->resolver->arena, ends, events->count);
    }
    return true;
}

static bool asks_for_metrics(const struct options *options)
{
    return options->metrics.count || options->metric_definitions.count || options->topdown ||
           options->topdown_level || options->transaction || options->smi_cost;
}

static bool uses_default_set(const struct options *options)
{
    return !options->events.count && !options->no_events && !asks_for_metrics(options);
}

static bool any_core_has(const struct selector *selector, const char *alias)
{
    struct machine *machine = selector->resolver->machine;
    vec_each (pmu, pmu_cores(machine))
        if (pmu_alias_spelling(machine, *pmu, alias))
            return true;
    return false;
}

static bool add_default_set(const struct selector *selector)
{
    static const char *const stalls[] = {"stalled-cycles-frontend", "stalled-cycles-backend"};
    if (selector->lead->default_events)
        return add(selector, selector->lead->default_events, ORIGIN_DEFAULT);
    const bool is_of_cpus = selector->target->kind == TARGET_CPUS && !selector->options->per_thread;
    if (!add(selector, is_of_cpus ? "cpu-clock" : "task-clock", ORIGIN_DEFAULT))
        return false;
    if (!add(selector, "context-switches,cpu-migrations,page-faults,cycles", ORIGIN_DEFAULT))
        return false;
    for (size_t i = 0; i < LENGTH(stalls); i++)
        if (any_core_has(selector, stalls[i]) && !add(selector, stalls[i], ORIGIN_DEFAULT))
            return false;
    return add(selector, "instructions,branches,branch-misses", ORIGIN_DEFAULT);
}

static bool add_details(const struct selector *selector)
{
    static const char *const levels[] = {
        "L1-dcache-loads,L1-dcache-load-misses,LLC-loads,LLC-load-misses",
        "L1-icache-loads,L1-icache-load-misses,dTLB-loads,dTLB-load-misses,iTLB-loads,iTLB-load-misses",
        "L1-dcache-prefetches,L1-dcache-prefetch-misses",
    };
    for (size_t i = 0; i < MIN((size_t)selector->options->detail, LENGTH(levels)); i++)
        if (!add(selector, levels[i], ORIGIN_DEFAULT))
            return false;
    return true;
}

// Another event that name= gave the same name is not it.
static bool has_tool_event(const struct selector *selector, const char *name)
{
    vec_each (event, &selector->selection->events)
        if (event_is_tool(event) && event->origin != ORIGIN_HIDDEN && text_equal(event->id, name) &&
            text_equal(event->name, name))
            return true;
    return false;
}

static bool add_footer(const struct selector *selector)
{
    static const char *const names[] = {"duration_time", "user_time", "system_time", "peak_memory"};
    const struct options *options = selector->options;
    if (!engine_has(selector->lead, ENGINE_KEEPS_TIME))
        return true;
    const size_t count =
        selector->target->kind == TARGET_COMMAND && options_show_totals(options) ? LENGTH(names) : 1;
    for (size_t i = 0; i < count; i++)
        if (!has_tool_event(selector, names[i]) && !add(selector, names[i], ORIGIN_FOOTER))
            return false;
    // The peak_memory of an older result can be compared only with this.
    if (count > 1 && (options->save || options->baseline) && !has_tool_event(selector, "largest_process"))
        return add(selector, "largest_process", ORIGIN_FOOTER);
    return true;
}

static bool lacks_level(const struct selector *selector, size_t level)
{
    const struct resolver *resolver = selector->resolver;
    error_set(selector->error, "this machine has no events for top-down level %zu", level);
    if (level == 1)
        return remedy(selector->error, "%s", common_topdown_absence(resolver->machine));
    if (tables_lack_makers(resolver->tables))
        return remedy(selector->error,
                      "lower --td-level, or add the CPU maker's metrics: xstat --get-tables");
    return remedy(selector->error, "the tables go no deeper than level %zu; lower --td-level", level - 1);
}

static bool has_all_events(const struct metric *metric)
{
    for (size_t i = 0; i < metric->program->value_operands; i++)
        if (metric->operands[i].event == NO_INDEX)
            return false;
    return true;
}

// A table describes the CPU's model, whatever the kernel or a hypervisor shows of it.
static bool can_count_any(const struct selector *selector, const definition_list *definitions)
{
    vec_each (metric, &selector->selection->metrics)
        vec_each (definition, definitions)
            if (metric->definition == *definition && has_all_events(metric))
                return true;
    return false;
}

static bool request_topdown(const struct selector *selector, struct requester *requester)
{
    const size_t levels = (size_t)MAX(selector->options->topdown_level, 1);
    requester->origin = ORIGIN_HIDDEN;
    for (size_t level = 1; level <= levels; level++) {
        const char *group = arena_printf(selector->resolver->arena, "TopdownL%zu", level);
        const definition_list nodes = library_select(requester->library, group);
        if (!nodes.count)
            return lacks_level(selector, level);
        if (!request_list(requester, group, selector->error))
            return false;
        if (level == 1 && !can_count_any(selector, &nodes) &&
            !common_topdown(selector->resolver->machine).count)
            return lacks_level(selector, level);
    }
    return true;
}

static bool request_transactions(const struct selector *selector, struct requester *requester)
{
    if (!any_core_has(selector, "cycles-t"))
        return fail(
            selector->error,
            "-T needs the events of transactional memory (cycles-t, tx-start), which this machine lacks");
    return request_list(requester,
                        any_core_has(selector, "el-start")
                            ? "transaction"
                            : "transactional_cycles,aborted_cycles,cycles_per_transaction",
                        selector->error);
}

static bool was_asked_by_name(struct arena *arena, const struct options *options,
                              const struct library *library, const struct metric_definition *definition)
{
    vec_each (list, &options->metrics) {
        const string_vec items = text_split(arena, *list, ",:");
        vec_each (item, &items)
            if (library_find(library, *item, NULL) == definition)
                return true;
    }
    return false;
}

static bool request_named(const struct selector *selector, struct requester *requester)
{
    const struct options *options = selector->options;
    const definition_list own = library_user_metrics(requester->library);
    vec_each (definition, &own) {
        if (was_asked_by_name(selector->resolver->arena, options, requester->library, *definition))
            continue;
        if (!request_definition(requester, *definition, CONTEXT_ALL, selector->error))
            return false;
    }
    vec_each (list, &options->metrics)
        if (!request_list(requester, *list, selector->error))
            return false;
    return true;
}

// Whether a figure leaves out part of what a core's threads do, even if every CPU is counted.
static bool divides_cores(const struct selector *selector)
{
    const struct options *options = selector->options;
    return selector->target->kind != TARGET_CPUS || options->no_aggregation || options->per_process ||
           options->per_thread || options->cgroups.count || options->each_cgroup ||
           selector->resolver->privilege;
}

static struct requester requester_for(const struct selector *selector, const struct library *library,
                                      const string_vec *cgroups)
{
    const struct options *options = selector->options;
    struct machine *machine = selector->resolver->machine;
    struct constants constants = readouts_constants(machine, selector->target);
    constants.core_wide &= !divides_cores(selector);
    return (struct requester){
        .resolver = selector->resolver,
        .library = library,
        .constants = constants,
        .events = &selector->selection->events,
        .metrics = &selector->selection->metrics,
        .cgroups = *cgroups,
        .origin = ORIGIN_METRIC,
        .no_group = options->metric_no_group,
        .no_merge = options->metric_no_merge,
        .no_threshold = options->metric_no_threshold,
    };
}

static bool add_requested(const struct selector *selector, const string_vec *cgroups)
{
    const struct options *options = selector->options;
    // Like perf, the default set has top-down where a register gives it for free.
    const bool topdown_is_free =
        uses_default_set(options) && !options->within && any_core_has(selector, "slots");
    if (!asks_for_metrics(options) && !topdown_is_free)
        return true;
    const struct library *library =
        library_new(selector->resolver, &options->metric_definitions, !topdown_is_free, selector->error);
    if (!library)
        return false;
    struct requester requester = requester_for(selector, library, cgroups);
    if (!request_named(selector, &requester))
        return false;
    if (options->smi_cost && !smi_request_metrics(&requester, selector->error))
        return false;
    if (options->transaction && !request_transactions(selector, &requester))
        return false;
    if (options->topdown || options->topdown_level ||
        (topdown_is_free && library_select(library, "TopdownL1").count))
        return request_topdown(selector, &requester);
    return true;
}

static bool add_within(const struct selector *selector)
{
    struct selection *selection = selector->selection;
    selection->within = selection->events.count;
    if (!add(selector, arena_printf(selector->resolver->arena, "calls:%s", selector->options->within),
             ORIGIN_DEFAULT))
        return false;
    if (selection->events.count != selection->within + 1)
        return fail(selector->error, "--within takes one function");
    return true;
}

// Without privilege, an event may come to be counted in user space, which a limit can name.
static bool limit_holds(struct arena *arena, const struct limit *limit, const char *name, unsigned context)
{
    return limit_covers(limit,
                        &(struct row){.key = {.name = name, .context = context_name(arena, context)}}) ||
           limit_covers(limit,
                        &(struct row){.key = {.name = name, .context = context_name(arena, CONTEXT_USER)}});
}

static bool has_figure_for(struct arena *arena, const struct selection *selection, const struct limit *limit)
{
    vec_each (event, &selection->events)
        if (event->origin != ORIGIN_HIDDEN &&
            limit_holds(arena, limit, event->name, event->modifiers.context))
            return true;
    vec_each (metric, &selection->metrics)
        if (!metric_is_fallback(metric) && limit_holds(arena, limit, metric->name, metric->context))
            return true;
    return false;
}

// Whether the selection will have it, once it has been completed.
static bool will_measure(const struct selector *selector, const struct limit *limit)
{
    struct arena *arena = selector->resolver->arena;
    struct selection copy = {.within = selector->selection->within};
    vec_each (event, &selector->selection->events)
        vec_push(arena, &copy.events, *event);
    vec_each (metric, &selector->selection->metrics)
        vec_push(arena, &copy.metrics, *metric);
    return selection_complete(selector->options, selector->lead, selector->resolver, selector->target, &copy,
                              selector->error) &&
           has_figure_for(arena, &copy, limit);
}

// One command's verdict says so soon enough, but a suite has a build and many runs before it. A baseline may
// yet define the name.
static bool check_unknown(const struct selector *selector, const char *name)
{
    static const char *const usual[] = {"instructions", "duration_time", "user_time", "system_time",
                                        "peak_memory"};
    const struct options *options = selector->options;
    struct nearest nearest = {.typed = name};
    for (size_t i = 0; i < LENGTH(usual); i++)
        nearest_offer(&nearest, usual[i]);
    vec_each (event, &selector->selection->events)
        nearest_offer(&nearest, event->name);
    if (!options->suite || (options->baseline && !nearest.best))
        return true;
    error_set(selector->error, "a limit names '%.100s', which is no event or metric", name);
    if (nearest.best)
        return remedy(selector->error, "did you mean '%s'?", nearest.best);
    return remedy(selector->error, "xstat --list has the names");
}

// On a hybrid CPU it may be defined only for each core type.
static bool is_metric(const struct library *library, const char *name)
{
    const definition_list found = library_select(library, name);
    return found.count && text_equal(found.items[0]->name, name);
}

static bool add_limited(const struct selector *selector, const char *name, const string_vec *cgroups)
{
    struct arena *arena = selector->resolver->arena;
    event_vec *events = &selector->selection->events;
    const size_t count = events->count;
    struct error unknown;
    if (resolve_list(selector->resolver, name, ORIGIN_DEFAULT, events, &unknown))
        return true;
    events->count = count;
    if (selector->options->suite && (text_starts_with(name, "calls:") || syntax_is_usdt(name))) {
        *selector->error = unknown;
        return false;
    }
    const struct library *library =
        library_new(selector->resolver, &selector->options->metric_definitions, true, selector->error);
    if (!library)
        return false;
    if (!is_metric(library, arena_strndup(arena, name, strcspn(name, ":"))))
        return check_unknown(selector, name);
    struct requester requester = requester_for(selector, library, cgroups);
    return request_list(&requester, name, selector->error);
}

// A limit asks for its figure. With cgroups it cannot say in which, so there it takes -e.
static bool add_for_limits(const struct selector *selector, const string_vec *cgroups)
{
    const struct options *options = selector->options;
    if (options->cgroups.count || options->each_cgroup)
        return true;
    vec_each (limit, &options->limits)
        if (!will_measure(selector, limit) && !add_limited(selector, limit->name, cgroups))
            return false;
    return true;
}

bool selection_make(const struct options *options, const struct engine *lead, struct resolver *resolver,
                    const struct target *target, struct selection *selection, struct error *error)
{
    const struct selector selector = {options, lead, resolver, target, selection, error};
    *selection = (struct selection){.within = NO_INDEX};
    index_vec ends = {0};
    string_vec cgroups = {0};
    if (!add_typed(&selector, &ends))
        return false;
    if (uses_default_set(options) && !add_default_set(&selector))
        return false;
    if (!add_details(&selector))
        return false;
    if (options->one_group)
        vec_each (event, &selection->events)
            event->group = 0;
    if (!cgroups_assign(options, resolver->machine, &ends, &selection->events, &cgroups, error))
        return false;
    if (options->within && !add_within(&selector))
        return false;
    return add_requested(&selector, &cgroups) && add_for_limits(&selector, &cgroups);
}

bool selection_complete(const struct options *options, const struct engine *lead, struct resolver *resolver,
                        const struct target *target, struct selection *selection, struct error *error)
{
    if (!add_footer(&(struct selector){options, lead, resolver, target, selection, error}))
        return false;
    implied_add(resolver->machine, &selection->events, selection->within, &selection->metrics);
    return true;
}
