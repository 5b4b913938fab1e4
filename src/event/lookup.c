#include "event/lookup.h"

#include <ctype.h>
#include <linux/perf_event.h>
#include <string.h>

#include "base/text.h"
#include "event/builtin.h"
#include "event/catalog.h"
#include "event/encode.h"
#include "event/pfm.h"
#include "event/probe.h"
#include "event/sensors.h"
#include "event/tool.h"
#include "machine/tracefs.h"

// A source that does not know the name leaves the event without encodings, and succeeds.
typedef bool name_source(const struct lookup *lookup, struct event *event);

static bool is_selected(const struct lookup *lookup, const struct pmu *pmu)
{
    const struct pmu *only = lookup->resolver->core_type;
    return !only || pmu->kind != PMU_CORE || pmu == only;
}

static bool add_on_cores(const struct lookup *lookup, struct event *event, struct attr attr)
{
    const pmu_vec *cores = pmu_cores(lookup->resolver->machine);
    if (!cores->count)
        return encode_fixed(lookup, event, PMU_CORE, attr);
    vec_each (pmu, cores)
        if (is_selected(lookup, *pmu) && !encode_on_core(lookup, event, *pmu, attr))
            return false;
    return true;
}

static bool from_builtin(const struct lookup *lookup, struct event *event)
{
    struct builtin_event builtin;
    if (!builtin_find(lookup->resolver->arena, lookup->syntax->name, &builtin))
        return true;
    event->source = builtin.source;
    event->id = builtin.name;
    const struct attr attr = {.type = builtin.type, .config = {builtin.config}};
    if (builtin_is_generic(&attr))
        return add_on_cores(lookup, event, attr);
    return encode_fixed(lookup, event, PMU_SOFTWARE, attr);
}

static bool from_pmu_name(const struct lookup *lookup, struct event *event)
{
    const pmu_vec pmus =
        lookup->syntax->has_terms ? pmu_match(lookup->resolver->machine, lookup->syntax->name) : (pmu_vec){0};
    // A glob may also catch PMUs that lack the terms; it is an error only if all do.
    bool any = !pmus.count;
    vec_each (pmu, &pmus)
        any |= encode_on_pmu(lookup, event, *pmu, NULL);
    if (any)
        *lookup->error = (struct error){0};
    return any;
}

static bool from_raw_code(const struct lookup *lookup, struct event *event)
{
    struct attr attr = {.type = PERF_TYPE_RAW};
    if (!encode_raw_code(lookup->syntax->name, attr.config))
        return true;
    return add_on_cores(lookup, event, attr);
}

// A word such as "read" is a raw code only if no PMU has an event of that name.
static bool from_numeric_raw_code(const struct lookup *lookup, struct event *event)
{
    if (!strpbrk(lookup->syntax->name, "0123456789"))
        return true;
    return from_raw_code(lookup, event);
}

static bool from_aliases_of(const struct lookup *lookup, struct event *event, const pmu_vec *pmus)
{
    vec_each (pmu, pmus) {
        struct pmu_alias alias;
        if (!is_selected(lookup, *pmu) ||
            !pmu_alias(lookup->resolver->machine, *pmu, lookup->syntax->name, &alias))
            continue;
        if (!encode_on_pmu(lookup, event, *pmu, &alias))
            return false;
    }
    return true;
}

static bool from_sysfs(const struct lookup *lookup, struct event *event)
{
    struct machine *machine = lookup->resolver->machine;
    // A server has hundreds of PMUs, and in their folders a dot marks a property, not an event.
    const pmu_vec pmus = strpbrk(lookup->syntax->name, ":.") ? (pmu_vec){0} : pmu_all(machine);
    if (!from_aliases_of(lookup, event, pmu_cores(machine)))
        return false;
    // A core's event is never summed with a device's that happens to share its name.
    if (event->encodings.count)
        return true;
    return from_aliases_of(lookup, event, &pmus);
}

static bool from_tables(const struct lookup *lookup, struct event *event)
{
    struct resolver *resolver = lookup->resolver;
    table_event_vec found = {0};
    if (!strchr(lookup->syntax->name, ':') &&
        !tables_find_event(resolver->tables, lookup->syntax->name, &found, lookup->error))
        return false;
    vec_each (entry, &found) {
        const pmu_vec pmus = table_event_pmus(resolver->machine, entry);
        vec_each (pmu, &pmus)
            if (is_selected(lookup, *pmu) && !encode_on_pmu(lookup, event, *pmu, &entry->alias))
                return false;
    }
    if (!found.count || event->encodings.count)
        return true;
    return fail(lookup->error, "%s needs the %s PMU, which this machine does not have", lookup->syntax->name,
                found.items[0].pmu ? found.items[0].pmu : "CPU's");
}

static bool from_libpfm(const struct lookup *lookup, struct event *event)
{
    struct machine *machine = lookup->resolver->machine;
    struct attr attr;
    unsigned privilege = 0;
    const enum pfm_answer answer =
        pfm_encode(machine, lookup->syntax->name, &attr, &privilege, lookup->error);
    if (answer != PFM_FOUND)
        return answer == PFM_UNKNOWN;
    event->modifiers.context |= privilege;
    const pmu_vec pmus = pmu_all(machine);
    vec_each (pmu, &pmus)
        if ((*pmu)->type == attr.type && attr.type >= PERF_TYPE_MAX)
            return encode_attr(lookup, event, *pmu, attr);
    if (attr.type == PERF_TYPE_RAW && pmu_find(machine, "cpu_core"))
        return encode_attr(lookup, event, pmu_find(machine, "cpu_core"), attr);
    if (attr.type == PERF_TYPE_RAW || builtin_is_generic(&attr))
        return add_on_cores(lookup, event, attr);
    return encode_fixed(lookup, event, PMU_SOFTWARE, attr);
}

static bool add_tracepoints(const struct lookup *lookup, const string_vec *matches)
{
    struct resolver *resolver = lookup->resolver;
    const struct event_syntax *syntax = lookup->syntax;
    const bool is_glob = strpbrk(syntax->name, "*?[");
    vec_each (match, matches) {
        struct event event = *lookup->blank;
        struct attr attr = {.type = PERF_TYPE_TRACEPOINT};
        event.id = *match;
        if (is_glob) {
            event.stem = *match;
            event.name = arena_printf(resolver->arena, "%s%s", *match, syntax->text + strlen(syntax->name));
        }
        if (!tracefs_id(resolver->machine, *match, attr.config, lookup->error))
            return false;
        if (!encode_fixed(lookup, &event, PMU_SOFTWARE, attr))
            return false;
        vec_push(resolver->arena, lookup->events, event);
    }
    return true;
}

static bool match_tracepoints(const struct lookup *lookup, string_vec *matches, struct error *error)
{
    const string_vec halves = text_split(lookup->resolver->arena, lookup->syntax->name, ":");
    if (halves.count != 2 || strchr(lookup->syntax->name, '@'))
        return true;
    return tracefs_match(lookup->resolver->machine, halves.items[0], halves.items[1], matches, error);
}

// "cycles:x" is a known event with bad modifiers, not an unknown tracepoint.
static bool check_modifiers(const struct lookup *lookup)
{
    const struct event_syntax *syntax = lookup->syntax;
    const size_t head = strcspn(syntax->name, ":");
    struct builtin_event builtin;
    struct modifiers modifiers;
    if (!syntax->name[head] ||
        !builtin_find(lookup->resolver->arena, arena_strndup(lookup->resolver->arena, syntax->name, head),
                      &builtin))
        return true;
    // "syscalls" is also a subsystem of tracepoints.
    if (builtin.source == SOURCE_SYSCALLS)
        return true;
    const size_t start = syntax->name_at + head + 1;
    return modifiers_parse(syntax->input, start, strcspn(syntax->input + start, ",}" WHITESPACE), &modifiers,
                           lookup->error);
}

static bool unknown_pmu(const struct lookup *lookup)
{
    struct resolver *resolver = lookup->resolver;
    const pmu_vec pmus = pmu_all(resolver->machine);
    string_vec names = {0};
    struct nearest nearest = {.typed = lookup->syntax->name};
    vec_each (pmu, &pmus) {
        vec_push(resolver->arena, &names, (*pmu)->name);
        nearest_offer(&nearest, (*pmu)->name);
    }
    error_set(lookup->error, "this machine has no PMU or event named '%s'", lookup->syntax->name);
    if (nearest.best)
        return remedy(lookup->error, "did you mean '%s'?", nearest.best);
    return remedy(lookup->error, "its PMUs are %s", text_join(resolver->arena, &names, ", ", 16));
}

static bool unknown_event(const struct lookup *lookup)
{
    const char *name = lookup->syntax->name;
    if (lookup->syntax->has_terms && !strchr(name, ':'))
        return unknown_pmu(lookup);
    // Only a name that someone typed is worth the search.
    const char *nearest =
        lookup->blank->origin == ORIGIN_HIDDEN ? NULL : catalog_nearest(lookup->resolver, name);
    error_set(lookup->error, "unknown event '%.200s'", name);
    const char *more = tables_advice(lookup->resolver->tables, name);
    if (nearest)
        return remedy(lookup->error, "did you mean '%s'?%s", nearest, more);
    const char *mismatch = tables_mismatch(lookup->resolver->tables);
    return remedy(lookup->error, "%s%s",
                  mismatch ? mismatch : "xstat --list shows the events of this machine", more);
}

bool lookup_name(const struct lookup *lookup)
{
    static name_source *const sources[] = {
        from_builtin, tool_resolve,  from_pmu_name, from_numeric_raw_code,
        from_sysfs,   from_raw_code, from_tables,   from_libpfm,
    };
    string_vec tracepoints = {0};
    struct error tracefs_error = {0};
    if (!check_modifiers(lookup))
        return false;
    if (match_tracepoints(lookup, &tracepoints, &tracefs_error) && tracepoints.count)
        return add_tracepoints(lookup, &tracepoints);
    if (syntax_is_usdt(lookup->syntax->name))
        return probe_resolve_usdt(lookup);
    const size_t before = lookup->events->count;
    if (!sensors_resolve(lookup))
        return false;
    if (lookup->events->count > before)
        return true;
    for (size_t i = 0; i < LENGTH(sources); i++) {
        struct event event = *lookup->blank;
        if (!sources[i](lookup, &event))
            return false;
        if (event.encodings.count) {
            vec_push(lookup->resolver->arena, lookup->events, event);
            return true;
        }
    }
    if (tracefs_error.status && !isupper((unsigned char)lookup->syntax->name[0])) {
        *lookup->error = tracefs_error;
        return false;
    }
    return unknown_event(lookup);
}
