#include "event/resolve.h"

#include <linux/perf_event.h>
#include <string.h>

#include "arch/vendor.h"
#include "base/text.h"
#include "event/breakpoint.h"
#include "event/builtin.h"
#include "event/lookup.h"
#include "event/narrow.h"
#include "event/probe.h"

// Raw codes count as generic events too, so that `cpu/event=0x3c/` gets its IPC.
static const char *identify(struct resolver *resolver, const struct event *event)
{
    const struct encoding *first = event->encodings.items;
    const char *builtin = builtin_name(resolver->arena, &first->attr);
    if (builtin)
        return builtin;
    const struct vendor *vendor = vendor_of(resolver->machine, first->kind == PMU_CORE ? first->pmu : NULL);
    for (const struct vendor_generic *known = vendor->generics; known && known->generic; known++)
        if (known->config == first->attr.config[0] && event->scale == 1)
            return known->generic;
    return text_lower(resolver->arena, event->id ? event->id : event->stem);
}

static void apply_modifiers(const struct modifiers *modifiers, struct encoding *encoding)
{
    struct attr *attr = &encoding->attr;
    attr->exclude = context_exclude_bits(modifiers->context);
    // The same in every context, so that user and kernel add up to all.
    if (encoding->kind == PMU_CORE && !(modifiers->context & (CONTEXT_GUEST | CONTEXT_HOST)))
        attr->exclude |= EXCLUDE_GUEST;
    attr->pinned = modifiers->pinned;
    attr->exclusive = modifiers->exclusive;
}

static void set_unit(struct event *event)
{
    if (source_is_readout(event->source))
        return;
    if (builtin_is_clock(&event->encodings.items[0].attr)) {
        event->unit = "msec";
        event->scale = 1e-6;
    } else if (source_is_io(event->source) || event->source == SOURCE_ALLOCATED_BYTES) {
        event->unit = "bytes";
    } else if (event_is_tool(event) && !source_is_tool_count(event->source)) {
        event->unit = source_is_memory(event->source) ? "bytes" : "ns";
    }
}

static void finish(struct resolver *resolver, struct event *event)
{
    if (event_is_tool(event) && !source_needs_simulator(event->source))
        event->modifiers.context = CONTEXT_ALL;
    else if (event->source == SOURCE_SYMBOL)
        event->modifiers.context = CONTEXT_USER;
    else if (resolver->privilege && event->encodings.items[0].kind != PMU_UNCORE && !event_is_probe(event))
        event->modifiers.context = context_with_privilege(event->modifiers.context, resolver->privilege);
    event->id = identify(resolver, event);
    set_unit(event);
    vec_each (encoding, &event->encodings) {
        apply_modifiers(&event->modifiers, encoding);
        const struct vendor *vendor =
            vendor_of(resolver->machine, builtin_is_generic(&encoding->attr) ? NULL : encoding->pmu);
        const char *remark =
            vendor->remark ? vendor->remark(resolver->machine, encoding->pmu, &encoding->attr) : NULL;
        if (remark)
            notes_add(resolver->notes, "%s: %s.", event->name, remark);
    }
}

// "faults/name=x/u" gives "faults:u", and an event without name= NULL.
static const char *without_name(struct arena *arena, const struct event_syntax *syntax)
{
    string_vec terms = {0};
    vec_each (term, &syntax->terms)
        if (!text_equal(term->key, "name"))
            vec_push(arena, &terms,
                     term->value ? arena_printf(arena, "%s=%s", term->key, term->value) : term->key);
    if (terms.count == syntax->terms.count)
        return NULL;
    const char *modifiers = strrchr(syntax->text, '/') + 1;
    if (terms.count)
        return arena_printf(arena, "%s/%s/%s", syntax->name, text_join(arena, &terms, ",", SIZE_MAX),
                            modifiers);
    return arena_printf(arena, "%s%s%s", syntax->name, *modifiers && *modifiers != ':' ? ":" : "", modifiers);
}

static bool look_up(const struct lookup *lookup)
{
    if (lookup->syntax->form == FORM_NAME)
        return lookup_name(lookup);
    if (lookup->syntax->form == FORM_CALLS && probe_takes_calls(lookup))
        return probe_resolve_calls(lookup);
    return breakpoint_resolve(lookup);
}

bool resolve_event(struct resolver *resolver, const struct event_syntax *syntax, enum event_origin origin,
                   event_vec *events, struct error *error)
{
    const struct event blank = {
        .name = syntax->text,
        .unnamed = without_name(resolver->arena, syntax),
        .stem = syntax->stem,
        .origin = origin,
        .modifiers = syntax->modifiers,
        .unit = "",
        .scale = 1,
        .group = syntax->group == NO_INDEX ? NO_INDEX : resolver->group_count + syntax->group,
        .group_name = syntax->group_name,
    };
    const size_t first = events->count;
    const struct lookup lookup = {resolver, syntax, &blank, events, error};
    bool found = look_up(&lookup);
    for (size_t i = first; found && i < events->count; i++)
        found = narrow_encodings(resolver, &events->items[i], error);
    if (!found) {
        events->count = first;
        // Unless the fault has a place already, or is the command's, it is in the name.
        if (!error->excerpt[0] && error->status == EXIT_XSTAT_FAILED)
            error_set_place(error, syntax->input, syntax->name_at);
        return false;
    }
    for (size_t i = first; i < events->count; i++)
        finish(resolver, &events->items[i]);
    if (events->count > EVENTS_MAX)
        return fail(error, "more than the limit of %d events", EVENTS_MAX);
    return true;
}

bool resolve_list(struct resolver *resolver, const char *list, enum event_origin origin, event_vec *events,
                  struct error *error)
{
    event_syntax_vec parsed;
    if (!syntax_parse(resolver->arena, list, &parsed, error))
        return false;
    vec_each (syntax, &parsed)
        if (!resolve_event(resolver, syntax, origin, events, error))
            return false;
    resolver->group_count += parsed.count;
    return true;
}
