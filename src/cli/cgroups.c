#include "cli/cgroups.h"

#include "base/text.h"
#include "event/syntax.h"
#include "machine/cgroup.h"

static bool copy_for_each(struct arena *arena, const string_vec *cgroups, event_vec *events,
                          struct error *error)
{
    const event_vec originals = *events;
    size_t groups = 0;
    vec_each (event, &originals)
        groups = event->group != NO_INDEX && event->group >= groups ? event->group + 1 : groups;
    if (originals.count * cgroups->count > EVENTS_MAX)
        return fail(error, "%zu events in each of %zu cgroups are more than the limit of %d", originals.count,
                    cgroups->count, EVENTS_MAX);
    *events = (event_vec){0};
    for (size_t i = 0; i < cgroups->count; i++) {
        vec_each (event, &originals) {
            struct event copy = *event;
            copy.cgroup = event_is_tool(event) ? NULL : cgroups->items[i];
            copy.group += copy.group == NO_INDEX ? 0 : i * groups;
            if (i == 0 || !event_is_tool(event))
                vec_push(arena, events, copy);
        }
    }
    return true;
}

// How many events there are up to the last that a -G serves. It serves the -e options before it; but if the
// first -G comes before any -e, each serves those after it.
static size_t end_of_served(const struct options *options, const struct cgroup_option *option,
                            const index_vec *ends, const event_vec *events)
{
    size_t lists = option->events_before;
    if (options->cgroups.items[0].events_before == 0)
        lists = option == vec_last(&options->cgroups) ? ends->count : option[1].events_before;
    // Where it is the only one and serves every -e, it also serves the events of -d.
    if (options->cgroups.count == 1 && lists == ends->count)
        return events->count;
    return lists ? ends->items[lists - 1] : 0;
}

static bool assign_in_order(struct machine *machine, const struct options *options, const index_vec *ends,
                            event_vec *events, string_vec *used, struct error *error)
{
    size_t next = 0;
    vec_each (option, &options->cgroups) {
        const string_vec names = text_split(machine->arena, option->list, ",");
        vec_each (name, &names)
            if (**name && !cgroup_resolve(machine, name, error))
                return false;
        const size_t end = end_of_served(options, option, ends, events);
        if (names.count > 1 && names.count > end - next) {
            error_set(error, "-G names %zu cgroups for %zu events", names.count, end - next);
            return remedy(error, "to count every event in each, use --for-each-cgroup");
        }
        for (size_t i = 0; next < end && (names.count == 1 || i < names.count); i++, next++) {
            const char *name = names.items[names.count == 1 ? 0 : i];
            events->items[next].cgroup = *name && !event_is_tool(&events->items[next]) ? name : NULL;
        }
        vec_each (name, &names)
            if (**name)
                vec_push(machine->arena, used, *name);
    }
    return true;
}

static string_vec distinct(struct arena *arena, const string_vec *names)
{
    string_vec kept = {0};
    struct map seen = {0};
    vec_each (name, names)
        if (map_add_string(arena, &seen, *name))
            vec_push(arena, &kept, *name);
    return kept;
}

string_vec cgroups_awaited(const struct options *options, struct machine *machine)
{
    string_vec patterns = {0};
    // Runs that are averaged or compared must all have the same rows, and a sampler keeps to its first
    // cgroups.
    if (!options->each_cgroup || options_repeat(options) || options_want_verdict(options) || options->save ||
        options->suite || options->no_multiplex || options->profile)
        return patterns;
    const string_vec items = text_split(machine->arena, options->each_cgroup, ",");
    vec_each (item, &items)
        if (cgroup_is_pattern(machine, *item))
            vec_push(machine->arena, &patterns, *item);
    return patterns;
}

static bool expand_list(const struct options *options, struct machine *machine, const char *list,
                        string_vec *names, struct error *error)
{
    const string_vec items = text_split(machine->arena, list, ",");
    const bool can_wait = cgroups_awaited(options, machine).count && !options->explain;
    vec_each (item, &items) {
        const size_t before = names->count;
        if (!cgroup_expand(machine, *item, names, error))
            return false;
        if (names->count > before || can_wait)
            continue;
        error_set(error, "no cgroup matches '%.200s'", *item);
        if (!options->each_cgroup || options->explain)
            return false;
        return remedy(error, "with -r, --warmup, --no-multiplex, --save, a limit or --profile, a regex "
                             "matches only at the start");
    }
    if (!names->count)
        vec_push(machine->arena, names, CGROUP_STAND_IN);
    return true;
}

bool cgroups_assign(const struct options *options, struct machine *machine, const index_vec *ends,
                    event_vec *events, string_vec *used, struct error *error)
{
    struct arena *arena = machine->arena;
    const char *each = options->each_cgroup;
    // With no -e to pair them with, the names of -G each get every event.
    if (options->cgroups.count == 1 && !ends->count)
        each = options->cgroups.items[0].list;
    string_vec names = {0};
    if (each && !expand_list(options, machine, each, &names, error))
        return false;
    if (!each && options->cgroups.count && !assign_in_order(machine, options, ends, events, &names, error))
        return false;
    *used = distinct(arena, &names);
    if (each)
        return copy_for_each(arena, used, events, error);
    if (!used->count)
        vec_push(arena, used, NULL);
    return true;
}
