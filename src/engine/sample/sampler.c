#include "engine/sample/sampler.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/clock.h"
#include "engine/sample/rings.h"
#include "engine/sample/sample_profile.h"
#include "engine/sample/sampled_cgroups.h"
#include "engine/sample/sampling.h"
#include "machine/process.h"
#include "machine/topology.h"
#include "perf/negotiate.h"

// A process can tell its mappings, root and owner only while it lives, so its records are read this soon.
#define DRAINING_NS (100 * NS_PER_MS)

struct sampler {
    struct arena *arena;
    const struct setup *setup;
    const struct target *target;
    int_vec tasks;
    string_vec cgroups; // their folders
    int64_t drained_ns;
    struct rings rings;
    int_vec fds;
    bool slow_to_close;
    bool can_read_losses;
};

// A task may have ended. All that is sampled on a CPU shares one ring, which the first event gets.
static bool open_into_ring(struct sampler *sampler, const struct event *event, const union kernel_attr *attr,
                           const struct opening *opening, int *ring, struct error *error)
{
    const int fd = kernel_open(attr, opening);
    if (fd == -ESRCH)
        return true;
    if (fd < 0)
        return fail(error, "cannot sample %s on CPU %d: %s", event->name, opening->place.cpu, strerror(-fd));
    vec_push(sampler->arena, &sampler->fds, fd);
    if (!negotiate_filter(fd, event, error))
        return false;
    if (*ring == NO_FD) {
        *ring = fd;
        return rings_add(&sampler->rings, fd, error);
    }
    if (sys_perf_ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, (uintptr_t)*ring) < 0)
        return fail(error, "cannot share a buffer for samples: %s", strerror(errno));
    return true;
}

static bool open_in_cgroups(struct sampler *sampler, const struct event *event, const union kernel_attr *attr,
                            struct opening opening, struct error *error)
{
    int ring = NO_FD;
    vec_each (folder, &sampler->cgroups) {
        opening.cgroup_fd = open(*folder, O_RDONLY | O_CLOEXEC);
        if (opening.cgroup_fd < 0)
            return fail(error, "cannot open the cgroup %s: %s", *folder, strerror(errno));
        const bool opened = open_into_ring(sampler, event, attr, &opening, &ring, error);
        close(opening.cgroup_fd);
        if (!opened)
            return false;
    }
    return true;
}

static bool open_on_cpu(struct sampler *sampler, const struct event *event, const union kernel_attr *attr,
                        struct opening opening, struct error *error)
{
    int ring = NO_FD;
    if (sampler->cgroups.count)
        return open_in_cgroups(sampler, event, attr, opening, error);
    vec_each (task, &sampler->tasks) {
        opening.place.task = *task;
        if (!open_into_ring(sampler, event, attr, &opening, &ring, error))
            return false;
    }
    return true;
}

static bool open_event(struct sampler *sampler, const struct event *event, struct error *error)
{
    const struct target *target = sampler->target;
    const cpuset *all =
        target->kind == TARGET_CPUS ? &target->cpus : topology_online(sampler->setup->machine);
    sampler->rings.table->event = event->name;
    if (event->source != SOURCE_KERNEL || event->encodings.items[0].kind == PMU_UNCORE ||
        event_is_probe(event)) {
        error_set(error, "%s cannot be sampled: it does not happen at an address in a task", event->name);
        return remedy(error, "put an event that can be sampled first in -e");
    }
    const struct sampling sampling = {sampler->arena, sampler->setup, sampler->rings.table,
                                      sampler->can_read_losses};
    vec_each (encoding, &event->encodings) {
        const cpuset cpus = encoding->pmu && encoding->pmu->cpus.count
                                ? cpuset_intersect(sampler->arena, all, &encoding->pmu->cpus)
                                : *all;
        if (!cpus.count)
            continue;
        struct opening opening = {
            .place = {target->kind == TARGET_CPUS ? ANY_TASK : OWN_TASK, cpus.items[0]},
            .cgroup_fd = NO_FD,
            .group_fd = NO_FD,
            .inherit = target->kind != TARGET_CPUS && !target->no_inherit,
            .name = arena_printf(sampler->arena, "%s for sampling", event->name),
            .log = sampler->setup->log,
        };
        union kernel_attr attr = {0};
        if (!sampling_negotiate(&sampling, event, encoding, &opening, &attr, error))
            return false;
        sampler->rings.sample_type = attr.fields.sample_type;
        opening.log = NULL;
        sampler->slow_to_close = attr.fields.type == PERF_TYPE_TRACEPOINT;
        vec_each (cpu, &cpus) {
            opening.place.cpu = *cpu;
            if (!open_on_cpu(sampler, event, &attr, opening, error))
                return false;
        }
    }
    if (!sampler->fds.count)
        return fail(error, "there is nothing to sample %s on", event->name);
    return true;
}

static bool open_event_or_substitute(struct sampler *sampler, struct error *error)
{
    const struct profiling *profiling = &sampler->setup->profiling;
    if (open_event(sampler, profiling->event, error))
        return true;
    if (!profiling->substitute || sampler->fds.count)
        return false;
    *error = (struct error){0};
    sampler->rings.table->remark =
        profiling->event->encodings.items[0].pmu ? "cycles cannot be sampled here" : "there is no PMU";
    return open_event(sampler, profiling->substitute, error);
}

static bool open_on(struct sampler *sampler, const int_vec *tasks, struct error *error)
{
    vec_each (task, tasks)
        vec_push(sampler->arena, &sampler->tasks, *task);
    if (!sampled_cgroups_find(sampler->arena, sampler->setup, &sampler->cgroups, error))
        return false;
    sampler->drained_ns = clock_now_ns();
    sampler->can_read_losses = sampling_can_read_losses();
    if (!open_event_or_substitute(sampler, error))
        return false;
    const int_vec ids = target_ids_now(sampler->arena, sampler->target);
    vec_each (id, &ids)
        sample_table_meet(sampler->rings.table, process_of_thread(*id));
    return true;
}

static bool prepare(void *context, struct launch *launch, struct error *error)
{
    struct sampler *sampler = context;
    struct arena *arena = launch->arena;
    const struct target *target = launch->setup->plan->target;
    struct sample_table *table = sample_table_new(arena);
    table->knows_live_processes = target->kind != TARGET_COMMAND;
    *sampler = (struct sampler){
        .arena = arena, .setup = launch->setup, .target = target, .rings = {.arena = arena, .table = table}};
    if (setup_opens_on_child(launch->setup)) {
        launch->is_held = true;
        return true;
    }
    if (target_is_attached(target))
        return open_on(sampler, launch->threads, error);
    int task = target->kind == TARGET_CPUS ? ANY_TASK : OWN_TASK;
    return open_on(sampler, &(int_vec){.items = &task, .count = 1}, error);
}

static bool spawned(void *context, pid_t held, struct error *error)
{
    struct sampler *sampler = context;
    if (!setup_opens_on_child(sampler->setup))
        return true;
    return open_on(sampler, &(int_vec){.items = &held, .count = 1}, error);
}

static int ready_fd(const void *context)
{
    const struct sampler *sampler = context;
    return sampler->rings.fd;
}

static void drain(void *context)
{
    struct sampler *sampler = context;
    rings_drain(&sampler->rings, false);
    sampler->drained_ns = clock_now_ns();
}

static int64_t next_drain(const void *context)
{
    const struct sampler *sampler = context;
    return sampler->drained_ns + DRAINING_NS;
}

// An event's figure includes that of its copies in children.
static bool read_losses(const struct sampler *sampler, uint64_t *lost)
{
    enum { COUNT, LOST, WORDS };
    vec_each (fd, &sampler->fds) {
        uint64_t words[WORDS];
        if (sys_perf_read(*fd, words, sizeof words) != sizeof words)
            return false;
        *lost += words[LOST];
    }
    return true;
}

static void account_for_losses(struct sampler *sampler)
{
    struct sample_table *table = sampler->rings.table;
    uint64_t lost = 0;
    if (sampler->can_read_losses && read_losses(sampler, &lost))
        table->lost = MAX(table->lost, lost);
    else
        table->may_have_lost_more = rings_ended_full(&sampler->rings);
    sample_table_add_lost(table);
}

static bool take(void *context, struct arena *arena, bool whole_run, struct measurement *measurement,
                 struct error *error)
{
    (void)arena, (void)whole_run, (void)error;
    struct sampler *sampler = context;
    const struct setup *setup = sampler->setup;
    vec_each (fd, &sampler->fds)
        sys_perf_ioctl(*fd, PERF_EVENT_IOC_DISABLE, 0);
    rings_drain(&sampler->rings, true);
    sample_table_add_jits(sampler->rings.table);
    account_for_losses(sampler);
    sample_table_distrust_rewritten(sampler->rings.table);
    measurement->profile = sample_profile_make(setup, sampler->rings.table);
    return true;
}

static void finish(void *context)
{
    struct sampler *sampler = context;
    rings_close(&sampler->rings);
    if (sampler->rings.table)
        sample_table_close(sampler->rings.table);
    sampler->rings.table = NULL;
    kernel_close_all(sampler->fds.items, sampler->fds.count, sampler->slow_to_close);
}

const struct engine engine_sampler = {
    .name = "sampler",
    .abilities = ENGINE_GIVES_FUNCTIONS | ENGINE_PROFILE | ENGINE_WHOLE_CPUS | ENGINE_ATTACHES |
                 ENGINE_CGROUPS | ENGINE_NO_INHERIT | ENGINE_REPEATS | ENGINE_BY_TASK,
    .restriction = "--profile samples one whole run",
    .state_size = sizeof(struct sampler),
    .prepare = prepare,
    .spawned = spawned,
    .fd = ready_fd,
    .drain = drain,
    .wake_at = next_drain,
    .wake = drain,
    .take = take,
    .finish = finish,
};
