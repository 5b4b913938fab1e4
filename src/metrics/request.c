#include "metrics/request.h"

#include <assert.h>
#include <linux/perf_event.h>
#include <string.h>

#include "base/text.h"
#include "event/builtin.h"
#include "machine/identity.h"
#include "symbols/symbol.h"

// One metric being bound.
struct binder {
    struct link_scope scope; // first, so that its callbacks can reach the rest
    struct requester *requester;
    struct arena *arena;
    struct resolver resolver; // narrowed to the metric's core type
    const struct metric_definition *definition;
    unsigned context;
};

static_assert(offsetof(struct binder, scope) == 0, "the scope's callbacks cast it to its binder");

static bool resolve_name(struct resolver *resolver, const char *name, unsigned context,
                         enum event_origin origin, struct event *event, bool *has_own_context,
                         struct error *error)
{
    event_syntax_vec parsed;
    event_vec resolved = {0};
    if (!syntax_parse(resolver->arena, name, &parsed, error))
        return false;
    struct event_syntax *syntax = parsed.items;
    *has_own_context = syntax->modifiers.context != CONTEXT_ALL;
    if (context && !*has_own_context) {
        syntax->modifiers.context = context;
        syntax->text = arena_printf(resolver->arena, "%s%s%s", syntax->stem, syntax->has_terms ? "" : ":",
                                    context_letters(resolver->arena, context));
    }
    if (!resolve_event(resolver, syntax, origin, &resolved, error))
        return false;
    *event = resolved.items[0];
    if (event_is_tool(event))
        event->name = event->stem;
    else if (event->unnamed && context && !*has_own_context) // name= would hide the context
        event->name =
            arena_printf(resolver->arena, "%s:%s", event->stem, context_letters(resolver->arena, context));
    *has_own_context |= event_is_tool(event) || event->source == SOURCE_SYMBOL || event_is_probe(event);
    if (parsed.count != 1 || resolved.count != 1)
        return fail(error, "'%.200s' is more than one event", name);
    return true;
}

// The metrics of a tree name the same events again and again, and each look-up reads sysfs.
static bool resolve_operand(struct binder *binder, const char *name, enum event_origin origin,
                            struct event *event, bool *has_own_context, struct error *error)
{
    struct requester *requester = binder->requester;
    const struct pmu *core_type = binder->resolver.core_type;
    const char *key =
        arena_printf(binder->arena, "%x %s %s", binder->context, core_type ? core_type->name : "", name);
    size_t slot = map_find_string(&requester->operand_index, key);
    if (slot == NO_INDEX) {
        if (!resolve_name(&binder->resolver, name, binder->context, origin, event, has_own_context, error))
            return false;
        slot = map_intern_string(binder->arena, &requester->operand_index, key, requester->operands.count);
        vec_push(binder->arena, &requester->operands, {*event, *has_own_context});
    }
    *event = requester->operands.items[slot].event;
    *has_own_context = requester->operands.items[slot].has_own_context;
    return true;
}

static const struct metric_definition *find_metric(const struct link_scope *scope, const char *name)
{
    const struct binder *binder = (const struct binder *)scope;
    return library_find(binder->requester->library, name, binder->definition->core_type);
}

static bool find_constant(const struct link_scope *scope, const struct node *node, double *value,
                          struct error *error)
{
    const struct binder *binder = (const struct binder *)scope;
    struct resolver resolver = binder->resolver;
    if (node->operation == OP_CONSTANT)
        return constants_find(&binder->requester->constants, binder->context != CONTEXT_ALL,
                              resolver.core_type, node->name, value, error);
    if (node->operation == OP_IS_CPU) {
        *value = identity_core_matches(resolver.machine, resolver.core_type, node->name);
        return true;
    }
    struct event event;
    struct error absent;
    bool unused = false;
    *value = 0;
    if (!resolve_name(&resolver, node->name, CONTEXT_ALL, ORIGIN_HIDDEN, &event, &unused, &absent))
        return true;
    const struct encoding *first = event.encodings.items;
    if (first->pmu || first->kind != PMU_CORE) // else it is hardware that the machine lacks
        *value = node->operation == OP_HAS_EVENT ? 1 : (double)event.encodings.count;
    return true;
}

// Events with equal signatures give the same figure. An alias may scale its count, or read it otherwise.
static const char *signature(struct arena *arena, const struct event *event)
{
    const struct attr *attr = &event->encodings.items[0].attr;
    if (event_is_tool(event))
        return event->id;
    if (event_is_probe(event))
        return arena_printf(arena, "probe %s %s %s", event->stem, event->filter ? event->filter : "",
                            event->cgroup ? event->cgroup : "");
    return arena_printf(
        arena, "%a %d%d%d %zu %x %jx %jx %jx %jx %x %x %s %jx %s %s %s", event->scale, event->per_package,
        event->snapshot, event->per_core, event->encodings.count, attr->type, (uintmax_t)attr->config[0],
        (uintmax_t)attr->config[1], (uintmax_t)attr->config[2], (uintmax_t)attr->config[3],
        attr->breakpoint_access, event->modifiers.context, event->symbol ? event->symbol->path : "",
        (uintmax_t)(event->symbol ? event->symbol->address : 0), event->filter ? event->filter : "",
        event->cgroup ? event->cgroup : "", event_cpu_key(event));
}

static const char *label_key(struct arena *arena, const char *label, const char *cgroup)
{
    return arena_printf(arena, "label %s %s", label, cgroup ? cgroup : "");
}

static void index_new_events(struct requester *requester)
{
    struct arena *arena = requester->resolver->arena;
    for (; requester->indexed < requester->events->count; requester->indexed++) {
        const struct event *event = &requester->events->items[requester->indexed];
        map_intern_string(arena, &requester->known, signature(arena, event), requester->indexed);
        if (event->origin == ORIGIN_TYPED)
            map_intern_string(
                arena, &requester->known,
                label_key(arena, event->metric_id ? event->metric_id : event->name, event->cgroup),
                requester->indexed);
    }
}

static bool is_latency(const char *operand)
{
    return text_ends_with(operand, ":R") || text_ends_with(operand, "/R");
}

// Intel publishes typical latencies for only some CPUs.
static bool can_estimate(const struct binder *binder, const struct metric_definition *estimate)
{
    struct program program;
    struct error ignored;
    if (!estimate || !program_link(binder->arena, estimate, false, &binder->scope, &program, &ignored))
        return false;
    vec_each (operand, &program.operands)
        if (is_latency(*operand))
            return false;
    return true;
}

static void explain_latency(const struct binder *binder, struct error *error)
{
    const struct metric_definition *definition = binder->definition;
    const char *estimate = arena_printf(binder->arena, "%s_estimated", definition->name);
    error_set(error, "it needs a retirement latency, which only sampling gives");
    if (can_estimate(binder, library_find(binder->requester->library, estimate, definition->core_type)))
        error_set(error, "it needs a retirement latency, which only sampling gives; %s assumes a typical one",
                  estimate);
}

// An unknown name in a user's formula is an error. In a table's it gets only a note, because tables also
// cover events that this machine lacks.
static bool report_unresolved(const struct binder *binder, const char *name, struct error *error)
{
    struct builtin_event builtin;
    const char *formula_text = binder->definition->formula, *place = strstr(formula_text, name);
    if (!binder->definition->from_user) {
        if (is_latency(name))
            explain_latency(binder, error);
        notes_add(binder->resolver.notes, "%s has no value: %s.", binder->definition->name, error->cause);
        *error = (struct error){0};
        return true;
    }
    const char *metric = library_nearest(binder->requester->library, name);
    const char *hyphenated = place ? arena_strndup(binder->arena, place, strcspn(place, " +*/(),")) : "";
    if (builtin_find(binder->arena, hyphenated, &builtin))
        error_set_remedy(error, "in a formula '-' subtracts: put a backslash before each '-' of %s",
                         hyphenated);
    else if (metric && !text_starts_with(error->remedy, "did you mean"))
        error_set_remedy(error, "did you mean '%s'?", metric);
    if (place)
        error_set_place(error, formula_text, (size_t)(place - formula_text));
    return within_context(error, "the metric %s", binder->definition->name);
}

static bool can_be_filtered(const struct event *event)
{
    const struct encoding *first = event->encodings.items;
    return first->kind == PMU_CORE || first->attr.type < PERF_TYPE_MAX;
}

// Binds the operand to the typed event that has its name, if there is one.
static bool bind_to_label(const struct binder *binder, const char *name, const char *cgroup,
                          struct operand *operand)
{
    const struct requester *requester = binder->requester;
    const size_t index = map_find_string(&requester->known, label_key(binder->arena, name, cgroup));
    if (binder->context || index == NO_INDEX)
        return false;
    const struct event *typed = &requester->events->items[index];
    *operand = (struct operand){index, typed->modifiers.context || event_is_tool(typed)};
    return true;
}

// The user's labels come first only in the user's formulas. In any other they fill in for unknown names.
static bool bind_operand(struct binder *binder, const char *name, const char *cgroup, struct operand *operand,
                         struct error *error)
{
    struct requester *requester = binder->requester;
    struct event event;
    index_new_events(requester);
    operand->event = NO_INDEX;
    if (binder->definition->from_user && bind_to_label(binder, name, cgroup, operand))
        return true;
    if (!resolve_operand(binder, name, binder->definition->from_user ? ORIGIN_METRIC : ORIGIN_HIDDEN, &event,
                         &operand->has_own_context, error)) {
        if (!bind_to_label(binder, name, cgroup, operand))
            return report_unresolved(binder, name, error);
        *error = (struct error){0};
        return true;
    }
    if (binder->context && !operand->has_own_context && !can_be_filtered(&event)) {
        error_set(error, "%s cannot be had for one context: it needs %s, which cannot be filtered",
                  binder->definition->name, name);
        return remedy(error, "ask for it without a modifier");
    }
    event.origin = requester->origin;
    event.cgroup = event_is_tool(&event) ? NULL : cgroup;
    if (!requester->no_merge || event_is_tool(&event))
        operand->event = map_find_string(&requester->known, signature(binder->arena, &event));
    if (operand->event == NO_INDEX) {
        operand->event = requester->events->count;
        vec_push(binder->arena, requester->events, event);
    }
    return true;
}

static size_t choose_host(const event_vec *events, const struct metric *metric)
{
    for (size_t i = 0; i < metric->program->value_operands; i++) {
        const size_t index = metric->operands[i].event;
        if (index != NO_INDEX && origin_has_row(events->items[index].origin) &&
            !event_is_tool(&events->items[index]))
            return index;
    }
    return NO_INDEX;
}

static bool bind_metric(struct binder *binder, const struct program *program, const char *cgroup,
                        struct error *error)
{
    struct requester *requester = binder->requester;
    const unsigned privilege = binder->resolver.privilege;
    struct metric metric = {
        .name = binder->definition->name,
        .definition = binder->definition,
        .program = program,
        .operands = arena_array(binder->arena, struct operand, program->operands.count),
        .context = privilege ? context_with_privilege(binder->context, privilege) : binder->context,
        .cgroup = cgroup,
        .requested = true,
        .ungrouped = requester->no_group || binder->definition->ungrouped,
    };
    for (size_t i = 0; i < program->operands.count; i++)
        if (!bind_operand(binder, program->operands.items[i], cgroup, &metric.operands[i], error))
            return false;
    metric.host = choose_host(requester->events, &metric);
    vec_push(binder->arena, requester->metrics, metric);
    return true;
}

bool request_definition(struct requester *requester, const struct metric_definition *definition,
                        unsigned context, struct error *error)
{
    struct arena *arena = requester->resolver->arena;
    struct binder binder = {{find_metric, find_constant}, requester,  arena,
                            *requester->resolver,         definition, context};
    const uintptr_t key[] = {(uintptr_t)definition, context};
    if (map_find(&requester->known, key, sizeof key) != NO_INDEX)
        return true;
    map_intern(arena, &requester->known, key, sizeof key, 0);
    if (definition->core_type) {
        binder.resolver.core_type = pmu_find(binder.resolver.machine, definition->core_type);
        const struct pmu *only = requester->resolver->core_type;
        if (!binder.resolver.core_type || (only && only != binder.resolver.core_type))
            return true;
    }
    if (definition->absence)
        notes_add(binder.resolver.notes, "%s has no value%s%s: %s.", definition->name,
                  definition->core_type ? " on " : "", definition->core_type ? definition->core_type : "",
                  definition->absence);
    struct program *program = arena_new(arena, struct program);
    if (!program_link(arena, definition, !requester->no_threshold, &binder.scope, program, error))
        return false;
    vec_each (cgroup, &requester->cgroups)
        if (!bind_metric(&binder, program, *cgroup, error))
            return false;
    return true;
}

static bool request_item(struct requester *requester, const char *item, struct error *error)
{
    const size_t length = strcspn(item, ":");
    const char *name = arena_strndup(requester->resolver->arena, item, length);
    struct modifiers modifiers = {0};
    if (item[length] && !modifiers_parse(item, length + 1, strlen(item + length + 1), &modifiers, error))
        return false;
    const definition_list definitions = library_select(requester->library, name);
    vec_each (definition, &definitions)
        if (!request_definition(requester, *definition,
                                modifiers_combine(modifiers, modifiers, false).context, error))
            return false;
    if (definitions.count)
        return true;
    const char *nearest = library_nearest(requester->library, name);
    error_set(error, "unknown metric or metric group '%.200s'", name);
    if (tables_mismatch(requester->resolver->tables))
        return remedy(error, "%s", tables_mismatch(requester->resolver->tables));
    if (nearest)
        return remedy(error, "did you mean '%s'?%s", nearest,
                      tables_advice(requester->resolver->tables, name));
    return remedy(error, "xstat --list metric shows this machine's; xstat --get-tables adds the CPU maker's");
}

bool request_list(struct requester *requester, const char *list, struct error *error)
{
    const string_vec items = text_split(requester->resolver->arena, text_skip_bom(list), ",");
    vec_each (item, &items)
        if (!request_item(requester, *item, error))
            return false;
    return true;
}
