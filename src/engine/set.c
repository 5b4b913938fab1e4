#include "engine/set.h"

#include <assert.h>

struct engine_set engines_new(struct arena *arena, const engine_vec *engines)
{
    assert(engines->count <= ENGINES_MAX);
    struct engine_set set = {0};
    vec_each (engine, engines)
        set.items[set.count++] =
            (struct engine_instance){*engine, arena_alloc(arena, 1, (*engine)->state_size)};
    return set;
}

bool engines_attach(struct engine_set *set, const struct setup *setup, int_vec *threads, struct error *error)
{
    vec_each (one, set)
        if (one->engine->attach && !one->engine->attach(one->state, setup, threads, error))
            return false;
    return true;
}

bool engines_prepare(struct engine_set *set, struct launch *launch, struct error *error)
{
    vec_each (one, set) {
        set->prepared++;
        if (one->engine->prepare && !one->engine->prepare(one->state, launch, error))
            return false;
    }
    return true;
}

bool engines_spawned(struct engine_set *set, pid_t held, struct error *error)
{
    vec_each (one, set)
        if (one->engine->spawned && !one->engine->spawned(one->state, held, error))
            return false;
    return true;
}

bool engines_begin(struct engine_set *set, int64_t now_ns, struct error *error)
{
    vec_each (one, set)
        if (one->engine->begin && !one->engine->begin(one->state, now_ns, error))
            return false;
    return true;
}

int engines_fd(const struct engine_set *set, size_t index)
{
    if (index >= set->count || !set->items[index].engine->fd)
        return -1;
    return set->items[index].engine->fd(set->items[index].state);
}

void engines_drain(struct engine_set *set, size_t index)
{
    set->items[index].engine->drain(set->items[index].state);
}

static int64_t wake_time_of(const struct engine_instance *one)
{
    return one->engine->wake_at ? one->engine->wake_at(one->state) : 0;
}

int64_t engines_wake_at(const struct engine_set *set)
{
    int64_t earliest = 0;
    vec_each (one, set) {
        const int64_t time = wake_time_of(one);
        if (time && (!earliest || time < earliest))
            earliest = time;
    }
    return earliest;
}

void engines_wake(struct engine_set *set, int64_t now_ns)
{
    vec_each (one, set) {
        const int64_t time = wake_time_of(one);
        if (time && time <= now_ns)
            one->engine->wake(one->state);
    }
}

bool engines_child_changed(void *context, pid_t pid, int status)
{
    const struct engine_set *set = context;
    for (const struct engine_instance *one = set->items; one < set->items + set->prepared; one++)
        if (one->engine->child_changed && one->engine->child_changed(one->state, pid, status))
            return true;
    return false;
}

bool engines_are_suspended(const struct engine_set *set)
{
    vec_each (one, set)
        if (one->engine->is_suspended && one->engine->is_suspended(one->state))
            return true;
    return false;
}

void engines_drop_cgroup(struct engine_set *set, const char *cgroup)
{
    vec_each (one, set)
        if (one->engine->drop_cgroup)
            one->engine->drop_cgroup(one->state, cgroup);
}

bool engines_collect(struct engine_set *set, int64_t now_ns, bool keep, struct error *error)
{
    vec_each (one, set)
        if (one->engine->collect && !one->engine->collect(one->state, now_ns, keep, error))
            return false;
    return true;
}

bool engines_take(struct engine_set *set, struct arena *arena, bool whole_run,
                  struct measurement *measurement, struct error *error)
{
    vec_each (one, set)
        if (one->engine->take && !one->engine->take(one->state, arena, whole_run, measurement, error))
            return false;
    return true;
}

void engines_finish(struct engine_set *set)
{
    while (set->prepared) {
        const struct engine_instance *one = &set->items[--set->prepared];
        if (one->engine->finish)
            one->engine->finish(one->state);
    }
}

void engines_release(struct engine_set *set)
{
    vec_each (one, set)
        if (one->engine->release)
            one->engine->release(one->state);
}

struct measurement measurement_new(struct arena *arena, const struct plan *plan)
{
    struct counter_readings *readings = arena_array(arena, struct counter_readings, plan->counters.count);
    for (size_t i = 0; i < plan->counters.count; i++) {
        const struct event *event = plan_event_of(plan, &plan->counters.items[i]);
        readings[i].status = STATUS_NOT_COUNTED;
        readings[i].context = event ? event->modifiers.context : CONTEXT_ALL;
    }
    return (struct measurement){.readings = readings};
}
