#include "engine/sample/sampler.h"

#include <errno.h>
#include <string.h>
#include <sys/param.h>

#include "engine/sample/rings.h"
#include "event/builtin.h"
#include "machine/process.h"
#include "machine/topology.h"
#include "perf/negotiate.h"
#include "sched/ladder.h"

// A prime, so that it does not keep step with the command's own timers.
enum { USUAL_FREQUENCY = 1999 };

struct sampler {
    struct arena *arena;
    const struct sampling *sampling;
    const struct target *target;
    int_vec tasks;
    struct rings rings;
    int_vec fds;
    bool slow_to_close;
};

// Occurrences of a software event, tracepoint or breakpoint are all taken; clocks and hardware go by
// frequency.
static void set_rate(const struct sampling *sampling, const struct event *event, struct perf_event_attr *attr)
{
    const struct encoding *first = event->encodings.items;
    const bool is_occurrence = first->kind == PMU_SOFTWARE && !builtin_is_clock(&first->attr);
    const uint64_t period = sampling->period      ? sampling->period
                            : sampling->frequency ? 0
                            : event->period       ? event->period
                                                  : is_occurrence;
    const uint64_t limit = (uint64_t)machine_read_number(sampling->machine, USUAL_FREQUENCY,
                                                         "/proc/sys/kernel/perf_event_max_sample_rate");
    if (sampling->frequency > limit)
        notes_add(sampling->notes,
                  "Sampled at %ju Hz, the most that kernel.perf_event_max_sample_rate allows.",
                  (uintmax_t)limit);
    attr->freq = !period;
    attr->sample_period =
        period ? period : MIN(limit, sampling->frequency ? sampling->frequency : USUAL_FREQUENCY);
    attr->sample_type |= period ? 0 : PERF_SAMPLE_PERIOD;
}

static union kernel_attr sampling_attr(const struct sampler *sampler, const struct event *event,
                                       const struct attr *attr, bool has_weights,
                                       const struct opening *opening)
{
    union kernel_attr full = kernel_attr_from(attr, opening);
    struct perf_event_attr *fields = &full.fields;
    fields->read_format = 0;
    fields->sample_type =
        PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | (has_weights ? PERF_SAMPLE_WEIGHT : 0);
    fields->mmap = fields->mmap2 = fields->comm = fields->comm_exec = fields->task = fields->sample_id_all =
        true;
    fields->watermark = true;
    fields->wakeup_watermark = (uint32_t)(rings_bytes() / 4);
    fields->disabled = sampler->target->kind == TARGET_COMMAND;
    set_rate(sampler->sampling, event, fields);
    return full;
}

// Steps down the ladder until the kernel accepts, and stores the attr that it took. Returns 0 or minus the
// errno.
static int descend(const struct sampler *sampler, const struct event *event, const struct ladder *ladder,
                   const struct opening *opening, union kernel_attr *accepted)
{
    int result = -EOPNOTSUPP;
    for (size_t i = 0; i < ladder->count && result < 0 && result != -EACCES && result != -EPERM; i++) {
        *accepted = sampling_attr(sampler, event, &ladder->rungs[i], ladder->has_weights, opening);
        result = kernel_open(accepted, opening);
    }
    if (result >= 0)
        sys_perf_close(result);
    return MIN(result, 0);
}

static bool explain_refusal(const struct sampler *sampler, const struct event *event,
                            const struct encoding *encoding, const struct ladder *ladder, int failure,
                            struct error *error)
{
    struct machine *machine = sampler->sampling->machine;
    if (encoding->kind == PMU_CORE && !encoding->pmu)
        return fail(error, "cannot sample %s. %s", event->name, failures_missing_pmu(machine)) ||
               remedy(error, "leave out -e to sample cpu-clock");
    if (!ladder->count)
        return fail(error, "cannot sample %s precisely: %s", event->name, ladder->obstacle) ||
               remedy(error, "leave out the filter, or write P for as much precision as it allows");
    if (failure == EACCES || failure == EPERM)
        return fail(error, "you may not sample %s", event->name) ||
               remedy(error, "%s",
                      failures_permission(sampler->arena, machine,
                                          sampler->target->kind == TARGET_CPUS    ? PARANOID_CPUS
                                          : encoding->attr.exclude & EXCLUDE_USER ? PARANOID_KERNEL
                                                                                  : PARANOID_USER));
    error_set(error, "the kernel cannot sample %s: %s", event->name, strerror(failure));
    return event->modifiers.precise &&
           remedy(error, "write P in place of p, for as much precision as it has");
}

static bool negotiate(struct sampler *sampler, const struct event *event, const struct encoding *asked,
                      const struct opening *opening, union kernel_attr *accepted, struct error *error)
{
    struct machine *machine = sampler->sampling->machine;
    struct encoding encoding = *asked;
    struct modifiers modifiers = event->modifiers;
    struct ladder ladder = ladder_make(machine, &modifiers, &encoding);
    int result = descend(sampler, event, &ladder, opening, accepted);
    if ((result == -EACCES || result == -EPERM) && !(modifiers.context & CONTEXT_PRIVILEGE) &&
        opening->place.task != ANY_TASK) {
        modifiers.context |= CONTEXT_USER;
        encoding.attr.exclude |= context_exclude_bits(CONTEXT_USER);
        ladder = ladder_make(machine, &modifiers, &encoding);
        result = descend(sampler, event, &ladder, opening, accepted);
    }
    if (result == -ENOENT && encoding.has_native && encoding.pmu) {
        encoding.attr.type = encoding.pmu->type;
        encoding.attr.config[0] = encoding.native_config;
        ladder = ladder_make(machine, &modifiers, &encoding);
        result = descend(sampler, event, &ladder, opening, accepted);
    }
    if (result < 0)
        return explain_refusal(sampler, event, &encoding, &ladder, -result, error);
    if (modifiers.context != event->modifiers.context)
        notes_add(sampler->sampling->notes, "Sampled in user space only: you may not sample the kernel.");
    if (ladder.obstacle)
        notes_add(sampler->sampling->notes, "The samples are not precise: %s.", ladder.obstacle);
    struct sample_table *table = sampler->rings.table;
    table->precision = MIN(table->precision, accepted->fields.precise_ip);
    table->has_latency = ladder.has_weights;
    sampler->rings.sample_type = accepted->fields.sample_type;
    return true;
}

// All tasks share one ring on each CPU.
static bool open_on_cpu(struct sampler *sampler, const struct event *event, const union kernel_attr *attr,
                        struct opening opening, struct error *error)
{
    int ring = NO_FD;
    vec_each (task, &sampler->tasks) {
        opening.place.task = *task;
        const int fd = kernel_open(attr, &opening);
        if (fd == -ESRCH)
            continue;
        if (fd < 0)
            return fail(error, "cannot sample %s on CPU %d: %s", event->name, opening.place.cpu,
                        strerror(-fd));
        vec_push(sampler->arena, &sampler->fds, fd);
        if (event->filter && sys_perf_ioctl(fd, PERF_EVENT_IOC_SET_FILTER, (uintptr_t)event->filter) < 0)
            return fail(error, "the kernel rejects the filter for %s: %s", event->name, strerror(errno));
        if (ring != NO_FD && sys_perf_ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, (uintptr_t)ring) < 0)
            return fail(error, "cannot share a buffer for samples: %s", strerror(errno));
        if (ring == NO_FD && !rings_add(&sampler->rings, fd, error))
            return false;
        ring = ring == NO_FD ? fd : ring;
    }
    return true;
}

static bool open_event(struct sampler *sampler, const struct event *event, struct error *error)
{
    const struct target *target = sampler->target;
    const cpuset *all =
        target->kind == TARGET_CPUS ? &target->cpus : topology_online(sampler->sampling->machine);
    sampler->rings.table->event = event->name;
    if (event->source != SOURCE_KERNEL || event->encodings.items[0].kind == PMU_UNCORE)
        return fail(error, "%s cannot be sampled: it does not happen at an address in a task", event->name) ||
               remedy(error, "put an event that can be sampled first in -e");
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
            .log = sampler->sampling->log,
        };
        union kernel_attr attr = {0};
        if (!negotiate(sampler, event, encoding, &opening, &attr, error))
            return false;
        opening.log = NULL;
        sampler->slow_to_close = attr.fields.type == PERF_TYPE_TRACEPOINT;
        vec_each (cpu, &cpus)
            if (opening.place.cpu = *cpu, !open_on_cpu(sampler, event, &attr, opening, error))
                return false;
    }
    return sampler->fds.count || fail(error, "there is nothing to sample %s on", event->name);
}

static bool open_event_or_substitute(struct sampler *sampler, struct error *error)
{
    const struct sampling *sampling = sampler->sampling;
    if (open_event(sampler, sampling->event, error))
        return true;
    if (!sampling->substitute || sampler->fds.count)
        return false;
    *error = (struct error){0};
    sampler->rings.table->remark =
        sampling->event->encodings.items[0].pmu ? "cycles cannot be sampled here" : "there is no PMU";
    return open_event(sampler, sampling->substitute, error);
}

struct sampler *sampler_open(const struct sampling *sampling, const struct target *target,
                             const int_vec *tasks, struct error *error)
{
    struct arena *arena = sampling->machine->arena;
    struct sample_table *table = arena_new(arena, struct sample_table);
    *table = (struct sample_table){
        .arena = arena, .precision = PRECISE_MAX, .knows_live_processes = target->kind != TARGET_COMMAND};
    struct sampler *sampler = arena_new(arena, struct sampler);
    *sampler = (struct sampler){
        .arena = arena, .sampling = sampling, .target = target, .rings = {.arena = arena, .table = table}};
    vec_each (task, tasks)
        vec_push(arena, &sampler->tasks, target->kind == TARGET_CPUS ? ANY_TASK : *task);
    if (!open_event_or_substitute(sampler, error)) {
        sampler_close(sampler);
        return NULL;
    }
    vec_each (id, &target->ids)
        sample_table_meet(table, process_of_thread(*id));
    return sampler;
}

int sampler_fd(const struct sampler *sampler)
{
    return sampler->rings.fd;
}

void sampler_drain(struct sampler *sampler)
{
    rings_drain(&sampler->rings, false);
}

const struct sample_table *sampler_finish(struct sampler *sampler)
{
    vec_each (fd, &sampler->fds)
        sys_perf_ioctl(*fd, PERF_EVENT_IOC_DISABLE, 0);
    rings_drain(&sampler->rings, true);
    return sampler->rings.table;
}

void sampler_close(struct sampler *sampler)
{
    if (!sampler)
        return;
    rings_close(&sampler->rings);
    kernel_close_all(sampler->fds.items, sampler->fds.count, sampler->slow_to_close);
}
