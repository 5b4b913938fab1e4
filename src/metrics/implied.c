#include "metrics/implied.h"

#include <stdio.h>
#include <string.h>

#include "arch/vendor.h"
#include "base/text.h"
#include "event/builtin.h"
#include "metrics/builtin.h"

enum { KEY_BYTES = 512 };

struct pairing {
    struct arena *arena;
    struct machine *machine;
    const event_vec *events;
    metric_vec *metrics;
    struct map index;     // a key, to one of `alike`
    VEC(index_vec) alike; // the events that have each key
    size_t *occurrence;   // for each event, how many earlier ones have its key
    struct map program_index;
    VEC(const struct program *) programs;
    size_t calls;
    struct map shown; // the metrics that were asked for
};

// An event's role is the name that built-in formulas know it by. cpu-clock stands in for task-clock.
static const char *role_of(const struct event *event)
{
    return builtin_is_clock(&event->encodings.items[0].attr) ? "task-clock" : event->id;
}

// An event on one of several core types pairs only with events on that same type.
static const char *core_type_of(struct machine *machine, const struct event *event)
{
    const struct encoding *first = event->encodings.items;
    const bool on_one =
        first->kind == PMU_CORE && first->pmu && event->encodings.count < pmu_cores(machine)->count;
    return on_one ? first->pmu->name : "";
}

static const char *key_for(const struct pairing *pairing, char *key, const struct event *peer,
                           const char *role, size_t group)
{
    snprintf(key, KEY_BYTES, "%x %zx %s %.200s %s %s", peer->modifiers.context, group,
             core_type_of(pairing->machine, peer), role, event_cpu_key(peer),
             peer->cgroup ? peer->cgroup : "");
    return key;
}

// For a vendor's ratio, partners are known by their attr.
static const char *attr_role(char *role, const struct attr *attr)
{
    snprintf(role, KEY_BYTES, "%x:%jx:%jx:%jx", attr->type, (uintmax_t)attr->config[0],
             (uintmax_t)attr->config[1], (uintmax_t)attr->config[2]);
    return role;
}

static size_t file_under(struct pairing *pairing, size_t index, const char *role, size_t group)
{
    char key[KEY_BYTES];
    key_for(pairing, key, &pairing->events->items[index], role, group);
    const size_t slot = map_intern_string(pairing->arena, &pairing->index, key, pairing->alike.count);
    if (slot == pairing->alike.count)
        vec_push(pairing->arena, &pairing->alike, {0});
    vec_push(pairing->arena, &pairing->alike.items[slot], index);
    return pairing->alike.items[slot].count - 1;
}

static const struct vendor *ratio_vendor(const struct pairing *pairing, const struct event *event)
{
    const struct encoding *first = event->encodings.items;
    const struct vendor *vendor = vendor_of(pairing->machine, first->kind == PMU_UNCORE ? first->pmu : NULL);
    return vendor->ratio ? vendor : NULL;
}

static void index_event(struct pairing *pairing, size_t index)
{
    const struct event *event = &pairing->events->items[index];
    char buffer[KEY_BYTES];
    const char *role =
        ratio_vendor(pairing, event) ? attr_role(buffer, &event->encodings.items[0].attr) : role_of(event);
    pairing->occurrence[index] = file_under(pairing, index, role, NO_INDEX);
    if (event->group != NO_INDEX)
        file_under(pairing, index, role, event->group);
}

// A partner in the same typed group comes first; else the nth of a kind pairs with the nth of the other.
static size_t find_partner(const struct pairing *pairing, size_t index, const char *role)
{
    static const struct encoding no_pmu = {.kind = PMU_SOFTWARE};
    const struct event *event = &pairing->events->items[index];
    const struct event unscoped = {.encodings.items = (struct encoding *)&no_pmu};
    char key[KEY_BYTES];
    if (text_equal(role, "duration_time"))
        event = &unscoped;
    size_t slot = map_find_string(&pairing->index, key_for(pairing, key, event, role, event->group));
    if (slot == NO_INDEX)
        slot = map_find_string(&pairing->index, key_for(pairing, key, event, role, NO_INDEX));
    if (slot == NO_INDEX)
        return NO_INDEX;
    const index_vec *partners = &pairing->alike.items[slot];
    return partners->items[pairing->occurrence[index] % partners->count];
}

static const struct program *program_of(struct pairing *pairing, const struct metric_definition *definition)
{
    const size_t slot = map_intern_string(pairing->arena, &pairing->program_index, definition->formula,
                                          pairing->programs.count);
    if (slot == pairing->programs.count) {
        struct program *program = arena_new(pairing->arena, struct program);
        struct error ignored; // built-in formulas always link
        program_link(pairing->arena, definition, false, NULL, program, &ignored);
        vec_push(pairing->arena, &pairing->programs, program);
    }
    return pairing->programs.items[slot];
}

// The event that an operand stands for in a metric of the event at `index`, or NO_INDEX.
static size_t operand_event(const struct pairing *pairing, size_t index,
                            const struct metric_definition *definition, const char *role,
                            const char *divisor_role)
{
    if (text_equal(role, "event") || text_equal(role, definition->anchor))
        return index;
    if (text_equal(role, "calls"))
        return pairing->calls;
    return find_partner(pairing, index, text_equal(role, "divisor") ? divisor_role : role);
}

// False if a partner is missing.
static bool bind_metric(struct pairing *pairing, size_t index, const struct metric_definition *definition,
                        const char *divisor_role)
{
    const struct event *event = &pairing->events->items[index];
    const struct program *program = program_of(pairing, definition);
    struct operand *operands = arena_array(pairing->arena, struct operand, program->operands.count);
    for (size_t i = 0; i < program->operands.count; i++) {
        const size_t partner =
            operand_event(pairing, index, definition, program->operands.items[i], divisor_role);
        if (partner == NO_INDEX)
            return false;
        operands[i] = (struct operand){partner, partner == pairing->calls ||
                                                    event_is_tool(&pairing->events->items[partner])};
    }
    char key[KEY_BYTES];
    const char *name = definition->name[0] == '_'
                           ? arena_printf(pairing->arena, "%s%s", event->stem, definition->name)
                           : definition->name;
    if (map_find_string(&pairing->shown, key_for(pairing, key, event, name, NO_INDEX)) == NO_INDEX)
        vec_push(pairing->arena, pairing->metrics,
                 {.name = name,
                  .definition = definition,
                  .program = program,
                  .operands = operands,
                  .host = index,
                  .context = event->modifiers.context,
                  .cgroup = event->cgroup});
    return true;
}

static bool bind_vendor_ratio(struct pairing *pairing, size_t index)
{
    const struct event *event = &pairing->events->items[index];
    const struct vendor *vendor = ratio_vendor(pairing, event);
    struct attr divisor;
    char role[KEY_BYTES];
    if (!vendor)
        return false;
    const struct metric_definition *ratio = vendor->ratio(&event->encodings.items[0].attr, &divisor);
    if (!ratio)
        return false;
    return bind_metric(pairing, index, ratio, attr_role(role, &divisor));
}

static void bind_event(struct pairing *pairing, size_t index)
{
    const struct event *event = &pairing->events->items[index];
    bool has_own = bind_vendor_ratio(pairing, index);
    const char *last_bound = NULL;
    for (const struct metric_definition *definition = builtin_metrics; definition->name; definition++) {
        if (!text_equal(definition->anchor, role_of(event)))
            continue;
        has_own = true;
        if (!text_equal(definition->name, last_bound) && bind_metric(pairing, index, definition, NULL))
            last_bound = definition->name;
    }
    const bool is_count = !event_is_tool(event) || source_is_tool_count(event->source);
    if (!is_count || event->snapshot || index == pairing->calls)
        return;
    if (pairing->calls != NO_INDEX)
        bind_metric(pairing, index, &builtin_per_call, NULL);
    else if (!has_own)
        bind_metric(pairing, index, &builtin_rate, NULL);
}

void implied_add(struct machine *machine, const event_vec *events, size_t calls, metric_vec *metrics)
{
    struct pairing pairing = {
        .arena = machine->arena, .machine = machine, .events = events, .metrics = metrics, .calls = calls};
    pairing.occurrence = arena_array(pairing.arena, size_t, events->count);
    char key[KEY_BYTES];
    vec_each (metric, metrics)
        if (metric->host != NO_INDEX)
            map_intern_string(pairing.arena, &pairing.shown,
                              key_for(&pairing, key, &events->items[metric->host], metric->name, NO_INDEX),
                              0);
    for (size_t i = 0; i < events->count; i++)
        if (events->items[i].origin != ORIGIN_HIDDEN)
            index_event(&pairing, i);
    for (size_t i = 0; i < events->count; i++)
        if (origin_is_selected(events->items[i].origin))
            bind_event(&pairing, i);
}
