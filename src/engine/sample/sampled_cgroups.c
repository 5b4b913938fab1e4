#include "engine/sample/sampled_cgroups.h"

#include <string.h>

#include "base/text.h"
#include "machine/cgroup.h"

// Empty if the event is also counted everywhere.
static string_vec names_of(struct arena *arena, const event_vec *events, bool *leaves_some_out)
{
    string_vec names = {0};
    const struct event *first = NULL;
    bool is_everywhere = false;
    vec_each (event, events) {
        if (event_is_tool(event))
            continue;
        first = first ? first : event;
        if (!text_equal(event->name, first->name))
            *leaves_some_out |= !text_equal(event->cgroup, first->cgroup);
        else if (event->cgroup)
            vec_push(arena, &names, event->cgroup);
        else
            is_everywhere = true;
    }
    return is_everywhere ? (string_vec){0} : names;
}

static bool lies_in_any(const char *folder, const string_vec *others)
{
    vec_each (other, others)
        if (text_starts_with(folder, *other))
            return true;
    return false;
}

static int shortest_first(const void *a, const void *b)
{
    return ORDER(strlen(*(const char *const *)a), strlen(*(const char *const *)b));
}

bool sampled_cgroups_find(struct arena *arena, const struct setup *setup, string_vec *folders,
                          struct error *error)
{
    enum { NAMES_SHOWN = 5 };
    bool leaves_some_out = false;
    const string_vec names = names_of(arena, setup->plan->events, &leaves_some_out);
    string_vec all = {0};
    vec_each (name, &names) {
        const char *path = NULL;
        if (!cgroup_path(setup->machine, *name, &path, error))
            return false;
        char *plain = realpath(path, NULL);
        vec_push(arena, &all, arena_printf(arena, "%s/", plain ? plain : path));
        free(plain);
    }
    vec_sort(&all, shortest_first);
    vec_each (folder, &all)
        if (!lies_in_any(*folder, folders))
            vec_push(arena, folders, *folder);
    if (names.count > 1)
        notes_add(setup->notes, "The profile is of these cgroups together: %s.",
                  text_join(arena, &names, ", ", NAMES_SHOWN));
    else if (leaves_some_out)
        notes_add(setup->notes, "The profile is of %s, as the first event is.",
                  names.count ? names.items[0] : "every cgroup");
    return true;
}
