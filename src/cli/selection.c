#include "cli/selection.h"

#include <linux/perf_event.h>
#include <sys/param.h>

#include "base/text.h"
#include "cli/cgroups.h"
#include "machine/topology.h"
#include "metrics/implied.h"

struct selector {
    const struct options *options;
    struct resolver *resolver;
    struct target *target;
    struct selection *selection;
    struct error *error;
};

static bool add(const struct selector *selector, const char *list, enum event_origin origin)
{
    return resolve_list(selector->resolver, list, origin, &selector->selection->events, selector->error);
}

// `ends` gets how many events there are after each -e.
static bool add_typed(const struct selector *selector, index_vec *ends)
{
    event_vec *events = &selector->selection->events;
    vec_each (option, &selector->options->events) {
        const size_t first = events->count;
        if (!add(selector, option->list, ORIGIN_TYPED))
            return false;
        vec_push(selector->resolver->arena, ends, events->count);
        for (struct event *event = events->items + first;
             option->filter && event < events->items + events->count; event++) {
            if (event->encodings.items[0].attr.type != PERF_TYPE_TRACEPOINT)
                return fail(selector->error, "--filter is for tracepoints, and %s is not one", event->name) ||
                       remedy(selector->error, "give the tracepoints an -e of their own");
            event->filter = option->filter;
        }
    }
    return true;
}

static bool asks_for_metrics(const struct options *options)
{
    return options->metrics.count || options->metric_definitions.count || options->topdown ||
           options->topdown_level || options->transaction;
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
    if (selector->options->simulate)
        return add(selector, "instructions", ORIGIN_DEFAULT);
    bool added =
        add(selector, selector->target->kind == TARGET_CPUS ? "cpu-clock" : "task-clock", ORIGIN_DEFAULT) &&
        add(selector, "context-switches,cpu-migrations,page-faults,cycles", ORIGIN_DEFAULT);
    for (size_t i = 0; i < LENGTH(stalls); i++)
        added = added && (!any_core_has(selector, stalls[i]) || add(selector, stalls[i], ORIGIN_DEFAULT));
    return added && add(selector, "instructions,branches,branch-misses", ORIGIN_DEFAULT);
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

// Under Valgrind, or with a stop at every call, these would not be the program's own.
static bool add_footer(const struct selector *selector)
{
    static const char *const names[] = {"duration_time", "user_time", "system_time", "peak_memory"};
    const struct options *options = selector->options;
    const bool shows_totals = !options->interval_ms || options->summary;
    const size_t count = options->simulate || options->within                       ? 0
                         : selector->target->kind == TARGET_COMMAND && shows_totals ? LENGTH(names)
                                                                                    : 1;
    for (size_t i = 0; i < count; i++) {
        bool is_there = false;
        vec_each (event, &selector->selection->events)
            is_there |= text_equal(event->name, names[i]);
        if (!is_there && !add(selector, names[i], ORIGIN_FOOTER))
            return false;
    }
    return true;
}

static bool request_topdown(const struct selector *selector, struct requester *requester)
{
    const size_t levels = (size_t)MAX(selector->options->topdown_level, 1);
    requester->origin = ORIGIN_HIDDEN;
    for (size_t level = 1; level <= levels; level++) {
        const char *group = arena_printf(selector->resolver->arena, "TopdownL%zu", level);
        if (!library_select(requester->library, group).count)
            return fail(selector->error, "this machine has no events for top-down level %zu", level) ||
                   remedy(selector->error, "%s",
                          level > 1 ? "lower --td-level, or add the vendor's metrics with --tables"
                                    : "it takes the PMU of an Intel core, an AMD Zen 4 or 5, or an Arm core "
                                      "that counts stalled slots");
        if (!request_list(requester, group, selector->error))
            return false;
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

static bool was_asked_by_name(const struct options *options, const struct library *library,
                              const struct metric_definition *definition)
{
    vec_each (list, &options->metrics) {
        const string_vec items = text_split(options->arena, *list, ",:");
        vec_each (item, &items)
            if (library_find(library, *item, NULL) == definition)
                return true;
    }
    return false;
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
    struct requester requester = {
        .resolver = selector->resolver,
        .library = library,
        .constants = {.machine = selector->resolver->machine,
                      .on_cpus = selector->target->kind == TARGET_CPUS,
                      .core_wide = selector->target->cpus.count ==
                                   topology_online(selector->resolver->machine)->count},
        .events = &selector->selection->events,
        .metrics = &selector->selection->metrics,
        .cgroups = *cgroups,
        .origin = ORIGIN_METRIC,
        .no_group = options->metric_no_group,
        .no_merge = options->metric_no_merge,
        .no_threshold = options->metric_no_threshold,
    };
    if (!library)
        return false;
    const definition_list own = library_user_metrics(library);
    vec_each (definition, &own)
        if (!was_asked_by_name(options, library, *definition) &&
            !request_definition(&requester, *definition, CONTEXT_ALL, selector->error))
            return false;
    vec_each (list, &options->metrics)
        if (!request_list(&requester, *list, selector->error))
            return false;
    return (!options->transaction || request_transactions(selector, &requester)) &&
           (!(options->topdown || options->topdown_level ||
              (topdown_is_free && library_select(library, "TopdownL1").count)) ||
            request_topdown(selector, &requester));
}

// As perf does when only devices are counted; also when a metric would divide a device's count by one task's.
static void widen_for_devices(const struct selector *selector)
{
    bool any_device = false, any_other = false, metric_needs_device = false;
    vec_each (event, &selector->selection->events) {
        const bool is_device = event->encodings.items[0].kind == PMU_UNCORE;
        any_device |= is_device;
        any_other |= !is_device && !event_is_tool(event);
        metric_needs_device |= is_device && event->origin != ORIGIN_TYPED;
    }
    if (selector->target->kind != TARGET_COMMAND || !(metric_needs_device || (any_device && !any_other)) ||
        selector->options->simulate || selector->options->within)
        return;
    selector->target->kind = TARGET_CPUS;
    selector->target->cpus = *topology_online(selector->resolver->machine);
}

static bool add_within(const struct selector *selector)
{
    struct selection *selection = selector->selection;
    if (!selector->options->within)
        return true;
    const size_t first = selection->events.count;
    if (!add(selector, arena_printf(selector->resolver->arena, "calls:%s", selector->options->within),
             ORIGIN_DEFAULT))
        return false;
    selection->within = first;
    return selection->events.count == first + 1 || fail(selector->error, "--within takes one function");
}

static bool check_symbols(const struct selector *selector)
{
    const struct options *options = selector->options;
    const struct selection *selection = selector->selection;
    for (size_t i = 0; i < selection->events.count; i++) {
        const struct event *event = &selection->events.items[i];
        if (event->symbol && (selector->target->kind != TARGET_COMMAND || options->interval_ms ||
                              options->delay_ms || options->control))
            return fail(selector->error,
                        "%s counts one whole command: no -a, -C, -p, -t, -G, -I, -D or --control",
                        event->name);
    }
    return true;
}

bool selection_make(const struct options *options, struct resolver *resolver, struct target *target,
                    struct selection *selection, struct error *error)
{
    const struct selector selector = {options, resolver, target, selection, error};
    *selection = (struct selection){.within = NO_INDEX};
    index_vec ends = {0};
    string_vec cgroups = {0};
    if (!add_typed(&selector, &ends) || (uses_default_set(options) && !add_default_set(&selector)) ||
        !add_details(&selector))
        return false;
    vec_each (event, &selection->events)
        event->group = options->one_group ? 0 : event->group;
    if (!cgroups_assign(options, resolver->machine, &ends, &selection->events, &cgroups, error) ||
        !add_within(&selector) || !add_requested(&selector, &cgroups))
        return false;
    widen_for_devices(&selector);
    if (!add_footer(&selector) || !check_symbols(&selector))
        return false;
    implied_add(resolver->machine, &selection->events, selection->within, &selection->metrics);
    return true;
}
