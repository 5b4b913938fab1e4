#include "run/cgroup_watch.h"

#include <string.h>

#include "base/text.h"
#include "machine/cgroup.h"
#include "machine/cgroup_tree.h"
#include "perf/kernel.h"
#include "run/newcomer_rows.h"
#include "run/watched_cgroup.h"

typedef VEC(struct watched_cgroup *) watched_vec;

struct cgroup_watch {
    const struct request *request;
    struct engine_set *engines;
    const char *root;
    struct cgroup_tree *tree;
    VEC(regex_t *) patterns;
    watched_vec cgroups; // those of the plan, then the newcomers
    size_t planned;
    struct newcomer_rows rows;
    size_t pass;
    bool keep; // counting is on
    bool has_met_any;
};

static bool is_newcomer(const struct cgroup_watch *watch, const struct watched_cgroup *cgroup)
{
    return cgroup->plan != watch->request->setup.plan;
}

static void end_life(struct cgroup_watch *watch, struct watched_cgroup *cgroup)
{
    watched_cgroup_end(cgroup, watch->keep);
    if (is_newcomer(watch, cgroup))
        return;
    engines_drop_cgroup(watch->engines, cgroup->name_in_plan);
    notes_add(watch->request->setup.notes,
              "The cgroup %s was removed. It is not counted while there is none of that name.", cgroup->name);
}

static void meet(struct cgroup_watch *watch, struct watched_cgroup *cgroup)
{
    const ino_t inode = watched_cgroup_look(cgroup);
    // If it has gone again, the news of that is yet to come.
    if (cgroup->inode && (inode == cgroup->inode || !inode))
        return;
    if (cgroup->inode)
        end_life(watch, cgroup);
    watched_cgroup_start(cgroup, &watch->request->setup, watch->pass, watch->keep);
}

static bool matches(const struct cgroup_watch *watch, const char *name)
{
    vec_each (pattern, &watch->patterns)
        if (regexec(*pattern, name, 0, NULL, 0) == 0)
            return true;
    return false;
}

static void made(void *context, const char *folder)
{
    struct cgroup_watch *watch = context;
    bool is_known = text_equal(folder, watch->root);
    // The plan may have it by several names.
    vec_each (cgroup, &watch->cgroups) {
        if (!text_equal((*cgroup)->folder, folder))
            continue;
        is_known = true;
        meet(watch, *cgroup);
    }
    if (is_known)
        return;
    const char *name = folder + strlen(watch->root) + 1;
    if (!matches(watch, name))
        return;
    vec_push(watch->request->arena, &watch->cgroups,
             watched_cgroup_new(name, folder, watch->request->newcomers.plan, CGROUP_STAND_IN));
    watch->has_met_any = true;
    meet(watch, *vec_last(&watch->cgroups));
}

static void removed(void *context, const char *folder)
{
    struct cgroup_watch *watch = context;
    vec_each (each, &watch->cgroups) {
        struct watched_cgroup *cgroup = *each;
        if (!text_equal(cgroup->folder, folder))
            continue;
        // Unless the one that is being counted has gone, this is news of one that never was.
        if (cgroup->inode && cgroup->inode != watched_cgroup_look(cgroup))
            end_life(watch, cgroup);
        else
            watched_cgroup_miss(cgroup, watch->keep);
    }
}

static bool looks_into(void *context, const char *folder)
{
    const struct cgroup_watch *watch = context;
    if (watch->patterns.count)
        return true;
    vec_each (cgroup, &watch->cgroups)
        if (text_starts_with((*cgroup)->folder, folder) && (*cgroup)->folder[strlen(folder)] == '/')
            return true;
    return false;
}

static bool is_stand_in(const struct request *request, const char *name)
{
    return request->newcomers.plan && text_equal(name, CGROUP_STAND_IN);
}

static bool add_planned(struct cgroup_watch *watch, const char *name, struct error *error)
{
    const struct setup *setup = &watch->request->setup;
    const char *folder = NULL;
    if (!cgroup_real_path(setup->machine, name, &folder, error))
        return false;
    vec_push(watch->request->arena, &watch->cgroups, watched_cgroup_new(name, folder, setup->plan, name));
    watch->planned++;
    watch->has_met_any |= !is_stand_in(watch->request, name);
    return true;
}

static string_vec planned_names(struct arena *arena, const struct plan *plan)
{
    string_vec names = {0};
    struct map seen = {0};
    vec_each (group, &plan->groups)
        if (group_is_in_cgroup(group) && map_add_string(arena, &seen, group->cgroup))
            vec_push(arena, &names, group->cgroup);
    return names;
}

bool cgroup_watch_open(const struct request *request, struct engine_set *engines, const struct units *units,
                       struct cgroup_watch **opened, struct error *error)
{
    const string_vec names = planned_names(request->arena, request->setup.plan);
    if (!names.count)
        return true;
    struct cgroup_watch *watch = *opened = arena_new(request->arena, struct cgroup_watch);
    *watch = (struct cgroup_watch){
        .request = request, .engines = engines, .rows = newcomer_rows_new(request, units)};
    if (!cgroup_real_path(request->setup.machine, "/", &watch->root, error))
        return false;
    vec_each (name, &names)
        if (!add_planned(watch, *name, error))
            return false;
    vec_each (pattern, &request->newcomers.patterns) {
        regex_t *regex = arena_new(request->arena, regex_t);
        if (!cgroup_compile(*pattern, regex, error))
            return false;
        vec_push(request->arena, &watch->patterns, regex);
    }
    return true;
}

void cgroup_watch_close(struct cgroup_watch *watch)
{
    if (!watch)
        return;
    const int fd = cgroup_watch_fd(watch);
    if (fd >= 0)
        kernel_close_all(&fd, 1, true);
    cgroup_tree_close(watch->tree);
    vec_each (cgroup, &watch->cgroups)
        watched_cgroup_free(*cgroup);
    vec_each (pattern, &watch->patterns)
        regfree(*pattern);
    newcomer_rows_clear(&watch->rows);
}

int cgroup_watch_fd(const struct cgroup_watch *watch)
{
    return watch && watch->tree ? cgroup_tree_fd(watch->tree) : -1;
}

// Without the news, there is no telling how many lives a name has had since it was last seen.
static void look_at_each(struct cgroup_watch *watch)
{
    vec_each (each, &watch->cgroups) {
        struct watched_cgroup *cgroup = *each;
        const ino_t inode = watched_cgroup_look(cgroup);
        if (inode == cgroup->inode)
            continue;
        if (cgroup->inode)
            end_life(watch, cgroup);
        if (inode)
            watched_cgroup_miss(cgroup, watch->keep);
    }
}

void cgroup_watch_update(struct cgroup_watch *watch, bool keep)
{
    if (!watch)
        return;
    watch->keep = keep;
    if (cgroup_tree_update(watch->tree))
        return;
    look_at_each(watch);
    cgroup_tree_scan(watch->tree);
    if (watch->patterns.count)
        notes_add(watch->request->setup.notes,
                  "inotify could not tell of every cgroup, so a short-lived one may have no rows. Raise the "
                  "limits in /proc/sys/fs/inotify.");
}

// The engine opens its counters once, or anew for each of several passes.
void cgroup_watch_prepare(struct cgroup_watch *watch, size_t pass)
{
    if (!watch || (watch->tree && watch->request->setup.plan->pass_count == 1))
        return;
    watch->pass = pass;
    vec_each (cgroup, &watch->cgroups) {
        watched_cgroup_end(*cgroup, false);
        (*cgroup)->inode = watched_cgroup_look(*cgroup);
    }
}

void cgroup_watch_begin(struct cgroup_watch *watch)
{
    if (!watch)
        return;
    watch->keep = false;
    if (!watch->tree) {
        if (!watch->has_met_any)
            engines_drop_cgroup(watch->engines, CGROUP_STAND_IN);
        watch->tree =
            cgroup_tree_open(watch->root, (struct cgroup_listener){looks_into, made, removed, watch});
        cgroup_tree_scan(watch->tree);
        look_at_each(watch);
    }
    cgroup_watch_update(watch, false);
    vec_each (cgroup, &watch->cgroups)
        watched_cgroup_reset(*cgroup);
}

void cgroup_watch_collect(struct cgroup_watch *watch, bool keep)
{
    if (!watch)
        return;
    cgroup_watch_update(watch, keep);
    vec_each (cgroup, &watch->cgroups)
        watched_cgroup_collect(*cgroup, keep);
}

// Once its last interval is out, a newcomer that has gone matters only to a summary.
static void forget_gone(struct cgroup_watch *watch)
{
    size_t kept = watch->planned;
    for (size_t i = kept; i < watch->cgroups.count; i++) {
        struct watched_cgroup *cgroup = watch->cgroups.items[i];
        if (cgroup->inode)
            watch->cgroups.items[kept++] = cgroup;
        else
            watched_cgroup_free(cgroup);
    }
    watch->cgroups.count = kept;
}

static void explain(const struct cgroup_watch *watch, const struct cgroup_span *span,
                    struct measurement *measurement)
{
    struct notes *notes = watch->request->setup.notes;
    if (span->missed_ns > 0)
        notes_add(notes,
                  "A new cgroup had run before xstat could open its counters. Its counts are scaled if that "
                  "was at most 1%% of its CPU time, and else not counted; under -I, in that interval only.");
    if (measurement->profile && span->has_birth) {
        measurement->profile = NULL;
        notes_add(notes,
                  "There is no profile, because sampling does not follow a cgroup that is made again.");
    }
}

void cgroup_watch_take(struct cgroup_watch *watch, struct arena *arena, bool whole_run, bool was_on,
                       struct measurement *measurement)
{
    if (!watch)
        return;
    newcomer_rows_clear(&watch->rows);
    vec_each (each, &watch->cgroups) {
        struct watched_cgroup *cgroup = *each;
        const struct cgroup_span *span = whole_run ? &cgroup->total : &cgroup->recent;
        explain(watch, span, measurement);
        if (!is_newcomer(watch, cgroup))
            watched_cgroup_take(cgroup, arena, watch->pass, whole_run, measurement->readings);
        else if (span->existed)
            newcomer_rows_add(&watch->rows, cgroup, whole_run, was_on, measurement->readings);
    }
    if (!whole_run && !watch->request->newcomers.keeps_totals)
        forget_gone(watch);
}

void cgroup_watch_add_rows(const struct cgroup_watch *watch, struct arena *arena, struct result *result)
{
    if (watch && watch->patterns.count)
        newcomer_rows_join(&watch->rows, arena, result);
}

bool cgroup_watch_has_met_any(const struct cgroup_watch *watch)
{
    return !watch || watch->has_met_any;
}
