#include "run/watched_cgroup.h"

#include <math.h>
#include <sys/param.h>
#include <sys/stat.h>

#include "engine/counters.h"
#include "machine/cgroup.h"
#include "process/fds.h"

// Up to this share of its CPU time, what was missed is estimated as it is for a multiplexed counter.
static const double most_to_estimate = 0.01;

struct watched_cgroup *watched_cgroup_new(const char *name, const char *folder, const struct plan *plan,
                                          const char *name_in_plan)
{
    struct arena arena = {0};
    struct watched_cgroup *cgroup = arena_new(&arena, struct watched_cgroup);
    *cgroup = (struct watched_cgroup){.arena = arena, .plan = plan, .name_in_plan = name_in_plan};
    cgroup->name = arena_strdup(&cgroup->arena, name);
    cgroup->folder = arena_strdup(&cgroup->arena, folder);
    return cgroup;
}

void watched_cgroup_free(struct watched_cgroup *cgroup)
{
    counters_close(cgroup->counters);
    struct arena arena = cgroup->arena;
    arena_free(&arena);
}

ino_t watched_cgroup_look(const struct watched_cgroup *cgroup)
{
    struct stat status;
    return stat(cgroup->folder, &status) == 0 ? status.st_ino : 0;
}

static void add_life(struct watched_cgroup *cgroup, double missed_ns, bool keep)
{
    struct cgroup_span *const spans[] = {&cgroup->recent, &cgroup->total};
    for (size_t i = 0; i < LENGTH(spans); i++) {
        spans[i]->existed = spans[i]->has_birth = true;
        spans[i]->missed_ns += keep ? missed_ns : 0;
    }
}

void watched_cgroup_miss(struct watched_cgroup *cgroup, bool keep)
{
    add_life(cgroup, INFINITY, keep);
}

static struct counters *open_counters(const struct watched_cgroup *cgroup, const struct setup *setup,
                                      size_t pass, int fd)
{
    struct counters_request request = counters_request_for(setup, pass);
    request.plan = cgroup->plan;
    request.only_cgroup = cgroup->name_in_plan;
    request.cgroup_fd = fd;
    struct error error = {0};
    struct counters *counters = counters_open(&request, &error);
    const bool has_begun = counters && counters_begin(counters, &error);
    // The kernel refuses a cgroup that has just gone in the same words as an event that it lacks.
    const bool is_there = watched_cgroup_look(cgroup) == cgroup->inode;
    if (has_begun && is_there)
        return counters;
    counters_close(counters);
    if (is_there)
        notes_add(setup->notes, "Not counted: a cgroup that was made later, because %s.", error.cause);
    return NULL;
}

void watched_cgroup_start(struct watched_cgroup *cgroup, const struct setup *setup, size_t pass, bool keep)
{
    int fd = fds_open_to_read(cgroup->folder);
    struct stat status;
    cgroup->inode = fd >= 0 && fstat(fd, &status) == 0 ? status.st_ino : watched_cgroup_look(cgroup);
    cgroup->counters = fd >= 0 ? open_counters(cgroup, setup, pass, fd) : NULL;
    cgroup->is_uncounted = !cgroup->counters && cgroup->inode && cgroup->inode == watched_cgroup_look(cgroup);
    cgroup->recent.was_reborn = cgroup->total.was_reborn = true;
    add_life(cgroup, cgroup->counters ? cgroup_time_so_far(fd) : INFINITY, keep);
    fds_close(&fd);
}

// Every life has its counters in the same places.
static void add_readings(struct arena *arena, struct counter_readings *sum,
                         const struct counter_readings *more)
{
    sum->status = status_worse(sum->status, more->status);
    if (!sum->count && more->count) {
        sum->context = more->context;
        sum->count = more->count;
        sum->places = arena_copy(arena, more->places, more->count, sizeof *more->places);
        sum->values = arena_array(arena, struct reading, more->count);
    }
    cells_add(sum->values, more->values, MIN(sum->count, more->count));
}

static bool is_its_counter(const struct watched_cgroup *cgroup, size_t counter)
{
    const struct group *group = &cgroup->plan->groups.items[cgroup->plan->counters.items[counter].group];
    return group_is_of_cgroup(group, cgroup->name_in_plan);
}

static void add_to_span(struct watched_cgroup *cgroup, struct cgroup_span *span,
                        const struct counter_readings *readings)
{
    const size_t count = cgroup->plan->counters.count;
    if (!span->readings)
        span->readings = arena_array(&cgroup->arena, struct counter_readings, count);
    for (size_t i = 0; i < count; i++)
        if (is_its_counter(cgroup, i))
            add_readings(&cgroup->arena, &span->readings[i], &readings[i]);
}

void watched_cgroup_collect(struct watched_cgroup *cgroup, bool keep)
{
    struct error error;
    if (cgroup->is_uncounted || (cgroup->counters && !counters_collect(cgroup->counters, keep, &error)))
        watched_cgroup_miss(cgroup, keep);
    if (!cgroup->counters)
        return;
    struct arena scratch = {0};
    struct counter_readings *readings =
        arena_array(&scratch, struct counter_readings, cgroup->plan->counters.count);
    counters_take(cgroup->counters, &scratch, false, readings);
    add_to_span(cgroup, &cgroup->recent, readings);
    add_to_span(cgroup, &cgroup->total, readings);
    arena_free(&scratch);
}

void watched_cgroup_end(struct watched_cgroup *cgroup, bool keep)
{
    watched_cgroup_collect(cgroup, keep);
    counters_close(cgroup->counters);
    cgroup->counters = NULL;
    cgroup->inode = 0;
    cgroup->is_uncounted = false;
}

// A cgroup's counters are enabled only while it is on a CPU, so their time is its CPU time.
static void allow_for_missed(struct counter_readings *readings, double missed_ns)
{
    struct reading sum = {0};
    readings_add_up(readings, &sum);
    if (missed_ns > most_to_estimate * (double)sum.enabled) {
        readings->status = status_worse(readings->status, STATUS_NOT_COUNTED);
        return;
    }
    for (size_t i = 0; i < readings->count; i++) {
        uint64_t *enabled = &readings->values[i].enabled;
        *enabled += *enabled ? 1 + (uint64_t)(missed_ns * (double)*enabled / (double)sum.enabled) : 0;
    }
}

static void clear_span(const struct watched_cgroup *cgroup, struct cgroup_span *span)
{
    *span = (struct cgroup_span){
        .existed = cgroup->inode != 0, .was_reborn = span->was_reborn, .readings = span->readings};
    for (size_t i = 0; span->readings && i < cgroup->plan->counters.count; i++) {
        span->readings[i].status = STATUS_COUNTED;
        for (size_t place = 0; place < span->readings[i].count; place++)
            span->readings[i].values[place] = (struct reading){0};
    }
}

void watched_cgroup_take(struct watched_cgroup *cgroup, struct arena *arena, size_t pass, bool whole_run,
                         struct counter_readings *readings)
{
    const struct plan *plan = cgroup->plan;
    struct cgroup_span *span = whole_run ? &cgroup->total : &cgroup->recent;
    const bool is_as_engine_saw = span->existed && !span->was_reborn && span->missed_ns == 0;
    for (size_t i = 0; !is_as_engine_saw && i < plan->counters.count; i++) {
        const struct counter *counter = &plan->counters.items[i];
        if (plan->groups.items[counter->group].pass != pass || !is_its_counter(cgroup, i))
            continue;
        if (span->readings && counter->source == SOURCE_KERNEL)
            add_readings(arena, &readings[i], &span->readings[i]);
        if (!span->existed || counter->source != SOURCE_KERNEL)
            readings[i].status = status_worse(readings[i].status, STATUS_NOT_COUNTED);
        else if (span->missed_ns > 0)
            allow_for_missed(&readings[i], span->missed_ns);
    }
    clear_span(cgroup, span);
}

void watched_cgroup_reset(struct watched_cgroup *cgroup)
{
    watched_cgroup_collect(cgroup, false);
    clear_span(cgroup, &cgroup->recent);
    clear_span(cgroup, &cgroup->total);
}
