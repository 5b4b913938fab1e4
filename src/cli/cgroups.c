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

static bool assign_in_order(struct arena *arena, const struct options *options, const index_vec *ends,
                            event_vec *events, string_vec *used, struct error *error)
{
    size_t next = 0;
    vec_each (option, &options->cgroups) {
        const string_vec names = text_split(arena, option->list, ",");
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
                vec_push(arena, used, *name);
    }
    return true;
}

static string_vec distinct(struct arena *arena, const string_vec *names)
{
    string_vec kept = {0};
    struct map seen = {0};
    vec_each (name, names)
        if (map_intern_string(arena, &seen, *name, kept.count) == kept.count)
            vec_push(arena, &kept, *name);
    return kept;
}

bool cgroups_assign(const struct options *options, struct machine *machine, const index_vec *ends,
                    event_vec *events, string_vec *used, struct error *error)
{
    struct arena *arena = machine->arena;
    const char *each = options->each_cgroup;
    // With no -e to pair them with, the names of -G each get every event.
    if (options->cgroups.count == 1 && !ends->count)
        each = options->cgroups.items[0].list;
    const string_vec patterns = each ? text_split(arena, each, ",") : (string_vec){0};
    string_vec names = {0};
    vec_each (pattern, &patterns)
        if (!cgroup_expand(machine, *pattern, &names, error))
            return false;
    if (!each && options->cgroups.count && !assign_in_order(arena, options, ends, events, &names, error))
        return false;
    *used = distinct(arena, &names);
    const char *path = NULL;
    vec_each (name, used)
        if (!cgroup_path(machine, *name, &path, error))
            return false;
    if (each)
        return copy_for_each(arena, used, events, error);
    if (!used->count)
        vec_push(arena, used, NULL);
    return true;
}
