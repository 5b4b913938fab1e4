#include "event/catalog.h"

#include <linux/perf_event.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "event/builtin.h"
#include "event/pfm.h"
#include "event/sensors.h"
#include "event/tool.h"
#include "machine/tracefs.h"

struct collector {
    struct arena *arena;
    catalog *entries;
    bool has_core_pmu;
};

static void add_builtins(const struct collector *collector)
{
    static const char *const kinds[PERF_TYPE_MAX + 1] = {
        [PERF_TYPE_HARDWARE] = "hardware",
        [PERF_TYPE_SOFTWARE] = "software",
        [PERF_TYPE_HW_CACHE] = "cache",
        [PERF_TYPE_MAX] = "tool",
    };
    const builtin_event_vec all = builtin_all(collector->arena);
    vec_each (event, &all)
        vec_push(collector->arena, collector->entries,
                 {.name = event->name,
                  .kind = kinds[event->type],
                  .synonym = event->synonym,
                  .description = event->description,
                  .unavailable =
                      !collector->has_core_pmu && builtin_is_generic(&(struct attr){.type = event->type})});
}

static void add_aliases(const struct collector *collector, struct machine *machine)
{
    const pmu_vec pmus = pmu_all(machine);
    vec_each (pmu, &pmus) {
        vec_each (name, pmu_alias_names(machine, *pmu)) {
            const char *terms =
                pmu_attribute(machine, *pmu, arena_printf(collector->arena, "events/%s", *name));
            vec_push(collector->arena, collector->entries,
                     {.name = arena_printf(collector->arena, "%s/%s/", (*pmu)->name, *name),
                      .kind = "pmu",
                      .pmu = (*pmu)->name,
                      .synonym = *name,
                      .description = "",
                      .definition = terms});
        }
    }
}

static bool add_table_events(const struct collector *collector, struct resolver *resolver,
                             struct error *error)
{
    table_event_vec all;
    if (!tables_all_events(resolver->tables, &all, error))
        return false;
    vec_each (event, &all)
        vec_push(collector->arena, collector->entries,
                 {.name = event->alias.name,
                  .kind = "table",
                  .pmu = event->pmu,
                  .description = event->description,
                  .definition = event->alias.terms,
                  .unavailable = !table_event_pmus(resolver->machine, event).count});
    return true;
}

static void add_pfm_event(void *context, const char *pmu, const char *name, const char *description)
{
    const struct collector *collector = context;
    vec_push(collector->arena, collector->entries,
             {.name = name,
              .kind = "libpfm4",
              .pmu = pmu,
              .description = description ? description : "",
              .unavailable = !collector->has_core_pmu});
}

static void add_tracepoints(const struct collector *collector, struct resolver *resolver)
{
    string_vec names;
    struct error unlisted;
    if (!tracefs_match(resolver->machine, "*", "*", &names, &unlisted))
        notes_add(resolver->notes, "Not shown: %s; %s.", unlisted.cause, unlisted.remedy);
    vec_sort(&names, text_compare);
    vec_each (name, &names)
        vec_push(collector->arena, collector->entries,
                 {.name = *name, .kind = "tracepoint", .description = ""});
}

bool catalog_add_events(struct resolver *resolver, catalog *entries, struct error *error)
{
    struct collector collector = {resolver->arena, entries, pmu_cores(resolver->machine)->count > 0};
    add_builtins(&collector);
    tool_add_to_catalog(resolver->arena, entries);
    add_aliases(&collector, resolver->machine);
    sensors_add_to_catalog(resolver->machine, entries);
    if (!add_table_events(&collector, resolver, error))
        return false;
    pfm_visit(resolver->machine, add_pfm_event, &collector);
    add_tracepoints(&collector, resolver);
    return true;
}

const char *catalog_nearest(struct resolver *resolver, const char *name)
{
    struct notes discarded = {.arena = resolver->arena};
    struct resolver quiet = *resolver;
    quiet.notes = &discarded;
    catalog entries = {0};
    struct error ignored;
    catalog_add_events(&quiet, &entries, &ignored);
    struct nearest nearest = {.typed = name};
    vec_each (entry, &entries) {
        nearest_offer(&nearest, entry->name);
        if (entry->synonym)
            nearest_offer(&nearest, entry->synonym);
        // A tracepoint typed without its system.
        if (text_equal(entry->kind, "tracepoint") && text_equal(strchr(entry->name, ':') + 1, name))
            return entry->name;
    }
    return nearest.best;
}
