#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "machine/cgroup.h"
#include "machine/process.h"
#include "perf/counters_private.h"
#include "perf/exits.h"
#include "perf/fallback.h"
#include "process/fds.h"

static size_t place_count(const struct counters *counters, const struct group *group)
{
    if (!group->follows_task)
        return group->cpus.count;
    return counters->request.tasks.count * (group->cpus.count ? group->cpus.count : 1);
}

static struct place place_at(const struct counters *counters, const struct group *group, size_t index)
{
    const size_t cpus = group->cpus.count ? group->cpus.count : 1;
    return (struct place){group->follows_task ? counters->request.tasks.items[index / cpus] : ANY_TASK,
                          group->cpus.count ? group->cpus.items[index % cpus] : ANY_CPU};
}

static bool is_in_pass(const struct counters *counters, const struct group *group)
{
    if (counters->request.only_cgroup && !group_is_of_cgroup(group, counters->request.only_cgroup))
        return false;
    return group->pass == counters->request.pass && (group->follows_task || !counters->request.is_copy) &&
           counters->request.plan->counters.items[group->counters.items[0]].source == SOURCE_KERNEL;
}

static size_t fds_needed(const struct counters *counters)
{
    size_t total = 0;
    vec_each (group, &counters->request.plan->groups)
        total += is_in_pass(counters, group) ? group->counters.count * place_count(counters, group) : 0;
    return total;
}

// A device's counts, and a core's or a package's, are no task's.
static bool can_be_divided(const struct plan *plan, const struct open_group *group)
{
    const struct group *planned = &plan->groups.items[plan->counters.items[group->counters.items[0]].group];
    if (planned->follows_task)
        return true;
    vec_each (counter, &group->counters) {
        const struct event *event = plan_event_of(plan, &plan->counters.items[*counter]);
        if (event && (event->per_package || event->per_core || event->snapshot))
            return false;
    }
    return plan->target->kind == TARGET_CPUS && planned->kind != PMU_UNCORE;
}

static void list_opened(struct counters *counters, const struct open_group *group, struct place place,
                        const int *fds)
{
    for (size_t i = 0; i < group->counters.count; i++) {
        const size_t index = group->counters.items[i];
        vec_push(&counters->arena, &counters->opened,
                 {.counter = index,
                  .place = place,
                  .attr = &counters->negotiator.states[index].attr,
                  .fd = fds[i],
                  .leads = i == 0,
                  .is_core = counters->request.plan->counters.items[index].encoding.kind == PMU_CORE});
    }
}

static void sort_for_closing(struct counters *counters, const index_vec *members, const int *fds)
{
    for (size_t i = 0; i < members->count; i++) {
        const struct encoding *encoding = &counters->request.plan->counters.items[members->items[i]].encoding;
        if (encoding->probe)
            vec_push(&counters->arena, &counters->probe_fds, fds[i]);
        else
            counters->slow_to_close |= encoding->attr.type == PERF_TYPE_TRACEPOINT;
    }
}

static bool add_slot(struct counters *counters, struct open_group *group, struct place place, const int *fds,
                     struct error *error)
{
    const struct plan *plan = counters->request.plan;
    for (size_t i = 0; i < group->counters.count; i++) {
        const struct event *event = plan_event_of(plan, &plan->counters.items[group->counters.items[i]]);
        if (event && !negotiate_filter(fds[i], event, error))
            return false;
    }
    const bool is_divided = counters->request.is_divided && can_be_divided(plan, group);
    if (is_divided)
        list_opened(counters, group, place, fds);
    vec_push(&counters->arena, &group->places, place);
    vec_push(&counters->arena, &counters->slots,
             {.leader = fds[0],
              .task = place.task,
              .cpu = place.cpu,
              .members = group->counters,
              .first = counters->cell_count,
              .runs_freely = place.task == ANY_TASK || counters->request.already_running,
              .is_tapped = is_divided && place.task == ANY_TASK});
    counters->cell_count += group->counters.count;
    counters->free_running |= vec_last(&counters->slots)->runs_freely;
    return true;
}

static void close_from(struct counters *counters, size_t first)
{
    while (counters->fds.count > first)
        sys_perf_close(counters->fds.items[--counters->fds.count]);
}

// True if the task is to be left out, as one that has exited is.
static bool handle_failed_copy(const struct counters *counters, const struct attr *attr,
                               const struct opening *opening, int result, struct error *error)
{
    if (!counters->request.attached || (result != -ESRCH && !fallback_is_denial(result)))
        return negotiate_fatal(attr, opening->name, -result, fds_needed(counters), error);
    if (result == -ESRCH || counters->request.plan->target->kind == TARGET_EVERY_THREAD)
        return true;
    const bool with_descendants = counters->request.plan->target->with_descendants;
    if (with_descendants && !process_is_alive(opening->place.task))
        return true;
    error_set(error, "you may not count task %d: it is another user's, or privileged", opening->place.task);
    if (with_descendants)
        return remedy(error,
                      "run xstat as root; or leave out --children, and name your own processes with -p");
    return remedy(error, "run xstat as root");
}

// Opens an accepted group in one more place.
static bool replicate(struct counters *counters, struct open_group *group, struct opening opening,
                      struct error *error)
{
    const struct plan *plan = counters->request.plan;
    const size_t first = counters->fds.count;
    opening.group_fd = NO_FD;
    vec_each (index, &group->counters) {
        const struct attr *attr = &counters->negotiator.states[*index].attr;
        opening.name = plan_counter_name(plan, &plan->counters.items[*index]);
        const int fd = kernel_open_counter(attr, &opening);
        if (fd < 0) {
            close_from(counters, first);
            return handle_failed_copy(counters, attr, &opening, fd, error);
        }
        vec_push(&counters->arena, &counters->fds, fd);
        opening.group_fd = counters->fds.items[first];
    }
    sort_for_closing(counters, &group->counters, counters->fds.items + first);
    return add_slot(counters, group, opening.place, counters->fds.items + first, error);
}

// The first place already has the accepted group, unless that was negotiated elsewhere.
static bool spread(struct counters *counters, const struct group *planned,
                   const struct accepted_group *accepted, struct opening opening, bool is_in_place,
                   struct error *error)
{
    struct open_group group = {.counters = accepted->counters, .first = counters->cell_count};
    sort_for_closing(counters, &group.counters, accepted->fds.items);
    if (is_in_place && !add_slot(counters, &group, opening.place, accepted->fds.items, error))
        return false;
    for (size_t i = is_in_place; i < place_count(counters, planned); i++) {
        opening.place = place_at(counters, planned, i);
        if (!replicate(counters, &group, opening, error))
            return false;
    }
    vec_push(&counters->arena, &counters->groups, group);
    return true;
}

static bool open_group(struct counters *counters, const struct group *group, int cgroup_fd,
                       struct error *error)
{
    struct opening opening = {
        .place = place_at(counters, group, 0),
        .cgroup_fd = cgroup_fd,
        .inherit = group->follows_task && counters->request.inherit,
        .is_running = counters->request.already_running,
        .reports_exits = group->follows_task && counters->request.reports_exits,
        .is_timed = counters->request.is_divided && !group->follows_task,
        .log = counters->request.log,
    };
    // A running task may exit or fork at any moment, which would look like the event's fault.
    const bool is_in_place = !(counters->request.attached && group->follows_task);
    if (!is_in_place)
        opening.place.task = OWN_TASK;
    const size_t first = counters->fds.count;
    accepted_group_vec accepted = {0};
    const bool negotiated = negotiate_group(&counters->negotiator, group, opening, &accepted, error);
    vec_each (piece, &accepted)
        vec_each (fd, &piece->fds)
            vec_push(&counters->arena, &counters->fds, *fd);
    // Closing a tracepoint's only user is slow, and one more disabled group is harmless.
    if (!is_in_place && counters->request.plan->counters.items[group->counters.items[0]].encoding.attr.type !=
                            PERF_TYPE_TRACEPOINT)
        close_from(counters, first);
    if (!negotiated)
        return false;
    vec_each (piece, &accepted)
        if (!spread(counters, group, piece, opening, is_in_place, error))
            return false;
    return true;
}

static bool open_in_cgroup(struct counters *counters, const struct group *group, struct error *error)
{
    const char *path = NULL;
    if (!group_is_in_cgroup(group))
        return open_group(counters, group, NO_FD, error);
    if (counters->request.only_cgroup)
        return open_group(counters, group, counters->request.cgroup_fd, error);
    if (!cgroup_path(counters->request.machine, group->cgroup, &path, error))
        return false;
    const int fd = fds_open_to_read(path);
    if (fd < 0)
        return fail(error, "cannot open the cgroup %s: %s", path, strerror(errno));
    const bool opened = open_group(counters, group, fd, error);
    close(fd);
    return opened;
}

// When a child has a copy of every event of its parent, the kernel may swap the two sets. The command's exec
// would then use up the enable_on_exec of the originals, and later commands would count nothing. One event
// that is not inherited prevents the swap; before Linux 6.2 hardware and software events each needed their
// own.
static bool prevent_swaps(struct counters *counters, struct error *error)
{
    bool anchored[2] = {false};
    vec_each (group, &counters->groups) {
        const size_t leader = group->counters.items[0];
        const bool is_core = counters->request.plan->counters.items[leader].encoding.kind == PMU_CORE;
        if (anchored[is_core] || group->places.items[0].task != OWN_TASK)
            continue;
        const struct opening opening = {.place = {OWN_TASK, ANY_CPU}, .cgroup_fd = NO_FD, .group_fd = NO_FD};
        const int fd = kernel_open_counter(
            is_core ? &counters->negotiator.states[leader].attr : &kernel_dummy, &opening);
        if (fd < 0)
            return negotiate_fatal(&kernel_dummy, "a placeholder event", -fd, fds_needed(counters), error);
        vec_push(&counters->arena, &counters->fds, fd);
        anchored[is_core] = true;
    }
    return true;
}

static int by_cpu(const void *left, const void *right)
{
    const struct slot *a = left, *b = right;
    return a->cpu != b->cpu ? ORDER(a->cpu, b->cpu) : ORDER(a->first, b->first);
}

static void prepare_cells(struct counters *counters)
{
    const struct plan *plan = counters->request.plan;
    counters->cells = arena_array(&counters->arena, struct cell, counters->cell_count);
    counters->fresh = arena_array(&counters->arena, struct reading, counters->cell_count);
    vec_each (group, &counters->groups) {
        for (size_t i = 0; i < group->places.count * group->counters.count; i++) {
            const struct event *event =
                plan_event_of(plan, &plan->counters.items[group->counters.items[i % group->counters.count]]);
            counters->cells[group->first + i].is_level = event && event->snapshot;
        }
    }
    vec_sort(&counters->slots, by_cpu);
}

static struct counters *counters_new(const struct counters_request *request)
{
    struct arena arena = {0};
    struct counters *counters = arena_new(&arena, struct counters);
    *counters = (struct counters){.arena = arena, .request = *request};
    if (request->is_copy) {
        counters->request.notes = arena_new(&counters->arena, struct notes);
        counters->request.notes->arena = &counters->arena;
    }
    const struct plan *plan = request->plan;
    counters->negotiator = (struct negotiator){
        .arena = &counters->arena,
        .machine = request->machine,
        .plan = plan,
        .states = arena_array(&counters->arena, struct open_state, plan->counters.count),
        .failures.arena = &counters->arena,
        .notes = counters->request.notes,
        .has_rusage = request->has_rusage,
        .is_divided = request->is_divided,
    };
    if (request->reports_exits)
        counters->request.reports_exits = exits_have_room(fds_needed(counters));
    for (size_t i = 0; i < plan->counters.count; i++) {
        const struct event *event = plan_event_of(plan, &plan->counters.items[i]);
        counters->negotiator.states[i] =
            (struct open_state){.context = event ? event->modifiers.context : CONTEXT_ALL,
                                .attr = plan->counters.items[i].encoding.attr};
    }
    return counters;
}

static bool open_groups(struct counters *counters, struct error *error)
{
    const struct counters_request *request = &counters->request;
    vec_each (group, &request->plan->groups) {
        if (!is_in_pass(counters, group) || !place_count(counters, group))
            continue;
        if (!open_in_cgroup(counters, group, error))
            return false;
    }
    if (request->spans_runs && !request->already_running)
        return prevent_swaps(counters, error);
    return true;
}

struct counters *counters_open(const struct counters_request *request, struct error *error)
{
    if (request->before_open)
        request->before_open(request->context, &request->tasks);
    struct counters *counters = counters_new(request);
    if (!open_groups(counters, error)) {
        counters_close(counters);
        return NULL;
    }
    prepare_cells(counters);
    if (!request->only_cgroup && !request->is_copy)
        failures_explain(&counters->negotiator.failures, request->machine, request->no_pmu_hint,
                         request->notes);
    return counters;
}

// That takes their traps out, and is quick, because probes.h keeps each probe registered.
static void close_probes(struct counters *counters)
{
    size_t kept = 0;
    vec_sort(&counters->probe_fds, int_compare);
    vec_each (fd, &counters->fds) {
        if (ints_have(&counters->probe_fds, *fd))
            sys_perf_close(*fd);
        else
            counters->fds.items[kept++] = *fd;
    }
    counters->fds.count = kept;
}

void counters_close(struct counters *counters)
{
    if (!counters)
        return;
    close_probes(counters);
    kernel_close_all(counters->fds.items, counters->fds.count, counters->slow_to_close);
    struct arena arena = counters->arena;
    arena_free(&arena);
}
