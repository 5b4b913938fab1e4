#include "engine/sample/sampler.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/param.h>
#include <time.h>
#include <unistd.h>

#include "arch/vendor.h"
#include "base/clock.h"
#include "engine/sample/rings.h"
#include "engine/sample/sample_profile.h"
#include "engine/sample/sampled_cgroups.h"
#include "event/builtin.h"
#include "machine/process.h"
#include "machine/topology.h"
#include "perf/fallback.h"
#include "perf/negotiate.h"
#include "sched/ladder.h"

// A prime, so that it does not keep step with the command's own timers.
enum { USUAL_FREQUENCY = 1999 };

// PERF_FORMAT_LOST, which came with Linux 6.0.
enum { FORMAT_LOST = 1 << 4 };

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

// Occurrences of a software event, tracepoint or breakpoint are all taken. Clocks and hardware go by
// frequency, for which the period is 0.
static uint64_t period_of(const struct profiling *profiling, const struct event *event,
                          const struct vendor *vendor)
{
    if (profiling->period || profiling->frequency)
        return profiling->period;
    if (event->period)
        return event->period;
    const struct encoding *first = event->encodings.items;
    return first->kind == PMU_SOFTWARE && !builtin_is_clock(&first->attr) && !vendor->has_no_count;
}

static uint64_t period_in_steps(const struct setup *setup, const struct event *event)
{
    const struct vendor *vendor = vendor_of(setup->machine, event->encodings.items[0].pmu);
    const uint64_t period = period_of(&setup->profiling, event, vendor);
    if (!vendor->period_step || period % vendor->period_step == 0)
        return period;
    const uint64_t rounded = roundup(period, vendor->period_step);
    notes_add(setup->notes, "Sampled every %ju events: the period of %s must be a multiple of %u.",
              (uintmax_t)rounded, event->name, vendor->period_step);
    return rounded;
}

static void set_rate(const struct setup *setup, const struct event *event, struct perf_event_attr *attr)
{
    attr->sample_period = period_in_steps(setup, event);
    if (attr->sample_period)
        return;
    const uint64_t asked = setup->profiling.frequency;
    const uint64_t most = (uint64_t)machine_read_number(setup->machine, 2L * USUAL_FREQUENCY,
                                                        "/proc/sys/kernel/perf_event_max_sample_rate");
    // The kernel throttles an event that reaches its limit within any one tick, so this stays clear of it.
    const uint64_t limit = most - most / 4;
    if (asked > limit)
        notes_add(
            setup->notes,
            "Sampled at %ju Hz, the most that kernel.perf_event_max_sample_rate allows without throttling.",
            (uintmax_t)limit);
    const uint64_t frequency = asked ? asked : USUAL_FREQUENCY;
    attr->freq = true;
    attr->sample_freq = MIN(limit, frequency);
    attr->sample_type |= PERF_SAMPLE_PERIOD;
}

static union kernel_attr sampling_attr(const struct sampler *sampler, const struct event *event,
                                       const struct attr *attr, bool has_weights,
                                       const struct opening *opening)
{
    union kernel_attr full = kernel_attr_from(attr, opening);
    struct perf_event_attr *fields = &full.fields;
    fields->read_format = sampler->can_read_losses ? FORMAT_LOST : 0;
    fields->sample_type =
        PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | (has_weights ? PERF_SAMPLE_WEIGHT : 0);
    fields->mmap = fields->mmap2 = fields->comm = fields->comm_exec = fields->task = fields->sample_id_all =
        true;
    fields->use_clockid = true;
    fields->clockid = CLOCK_MONOTONIC;
    fields->watermark = true;
    fields->wakeup_watermark = (uint32_t)(rings_bytes() / 4);
    fields->disabled = sampler->target->kind == TARGET_COMMAND;
    set_rate(sampler->setup, event, fields);
    return full;
}

// One event being tried for sampling, and the last form of it that the kernel was offered.
struct attempt {
    const struct sampler *sampler;
    const struct event *event;
    struct ladder ladder;
    union kernel_attr attr;
};

// Steps down the ladder of precisions until the kernel accepts.
static int open_most_precise(const struct fallback *fallback, const struct attr *attr)
{
    struct attempt *attempt = fallback->owner;
    struct modifiers modifiers = attempt->event->modifiers;
    struct encoding encoding = *fallback->encoding;
    encoding.attr = *attr;
    if (fallback_left_out_kernel(fallback->encoding, attr))
        modifiers.context = context_with_privilege(modifiers.context, CONTEXT_USER);
    attempt->ladder = ladder_make(attempt->sampler->setup->machine, &modifiers, &encoding);
    int result = -EOPNOTSUPP;
    for (size_t i = 0; i < attempt->ladder.count && result < 0 && !fallback_is_denial(result); i++) {
        attempt->attr = sampling_attr(attempt->sampler, attempt->event, &attempt->ladder.rungs[i],
                                      attempt->ladder.has_weights, fallback->opening);
        result = kernel_open(&attempt->attr, fallback->opening);
    }
    return result;
}

static enum paranoid_level level_needed(const struct sampler *sampler, const struct encoding *encoding)
{
    if (sampler->target->kind == TARGET_CPUS)
        return PARANOID_CPUS;
    return encoding->attr.exclude & EXCLUDE_USER ? PARANOID_KERNEL : PARANOID_USER;
}

static bool explain_refusal(const struct attempt *attempt, const struct encoding *encoding, int result,
                            struct error *error)
{
    const struct sampler *sampler = attempt->sampler;
    const struct event *event = attempt->event;
    struct machine *machine = sampler->setup->machine;
    if (encoding->kind == PMU_CORE && !encoding->pmu) {
        error_set(error, "cannot sample %s. %s", event->name, failures_missing_pmu(machine));
        return remedy(error, "leave out -e to sample cpu-clock");
    }
    if (!attempt->ladder.count && vendor_of(machine, encoding->pmu)->has_no_count) {
        error_set(error, "cannot sample %s: %s", event->name, attempt->ladder.obstacle);
        if (event->modifiers.context)
            return remedy(error, "leave out the filter");
        return remedy(error, "%s", failures_permission(sampler->arena, machine, PARANOID_KERNEL));
    }
    if (!attempt->ladder.count) {
        error_set(error, "cannot sample %s precisely: %s", event->name, attempt->ladder.obstacle);
        return remedy(error, "leave out the filter, or write P for as much precision as it allows");
    }
    if (fallback_is_denial(result)) {
        error_set(error, "you may not sample %s", event->name);
        return remedy(error, "%s",
                      failures_permission(sampler->arena, machine, level_needed(sampler, encoding)));
    }
    error_set(error, "the kernel cannot sample %s: %s", event->name, strerror(-result));
    if (event->modifiers.precise)
        error_set_remedy(error, "write P in place of p, for as much precision as it has");
    return false;
}

static double samples_per_tick(const struct attr *attr, const struct perf_event_attr *accepted)
{
    const bool is_clock = builtin_is_clock(attr);
    const bool is_cycles =
        attr->type == PERF_TYPE_HARDWARE && (uint32_t)attr->config[0] == PERF_COUNT_HW_CPU_CYCLES;
    struct timespec tick;
    if (clock_getres(CLOCK_MONOTONIC_COARSE, &tick) < 0)
        return 0;
    if (accepted->freq && (is_clock || is_cycles))
        return (double)tick.tv_nsec * (double)accepted->sample_freq / NS_PER_SECOND;
    return is_clock ? (double)tick.tv_nsec / (double)accepted->sample_period : 0;
}

static bool negotiate(struct sampler *sampler, const struct event *event, const struct encoding *encoding,
                      const struct opening *opening, union kernel_attr *accepted, struct error *error)
{
    struct attempt attempt = {.sampler = sampler, .event = event};
    const struct fallback fallback = {.encoding = encoding,
                                      .context = event->modifiers.context,
                                      .opening = opening,
                                      .user_space_is_useful = !(event->modifiers.context & CONTEXT_PRIVILEGE),
                                      .open = open_most_precise,
                                      .owner = &attempt};
    struct attr attr = encoding->attr;
    const int fd = fallback_open(&fallback, &attr);
    if (fd < 0)
        return explain_refusal(&attempt, encoding, fd, error);
    sys_perf_close(fd);
    if (fallback_left_out_kernel(encoding, &attr))
        notes_add(sampler->setup->notes, "Sampled in user space only: you may not sample the kernel.");
    if (attempt.ladder.obstacle)
        notes_add(sampler->setup->notes, "The samples are not precise: %s.", attempt.ladder.obstacle);
    *accepted = attempt.attr;
    struct sample_table *table = sampler->rings.table;
    table->precision = MIN(table->precision, accepted->fields.precise_ip);
    table->typed_precision = event->modifiers.precise;
    table->checks_precision = vendor_of(sampler->setup->machine, encoding->pmu)->checks_precision;
    table->samples_per_tick = samples_per_tick(&attr, &accepted->fields);
    table->is_time = builtin_is_clock(&encoding->attr);
    table->has_latency = attempt.ladder.has_weights;
    sampler->rings.sample_type = accepted->fields.sample_type;
    return true;
}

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
        if (!negotiate(sampler, event, encoding, &opening, &attr, error))
            return false;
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

static bool kernel_counts_losses(void)
{
    const struct attr dummy = {
        .type = PERF_TYPE_SOFTWARE, .config = {PERF_COUNT_SW_DUMMY}, .exclude = EXCLUDE_KERNEL};
    const struct opening opening = {.place = {OWN_TASK, ANY_CPU}, .cgroup_fd = NO_FD, .group_fd = NO_FD};
    union kernel_attr attr = kernel_attr_from(&dummy, &opening);
    attr.fields.read_format = FORMAT_LOST;
    const int fd = kernel_open(&attr, &opening);
    if (fd >= 0)
        sys_perf_close(fd);
    return fd >= 0;
}

static bool open_on(struct sampler *sampler, const int_vec *tasks, struct error *error)
{
    vec_each (task, tasks)
        vec_push(sampler->arena, &sampler->tasks, *task);
    if (!sampled_cgroups_find(sampler->arena, sampler->setup, &sampler->cgroups, error))
        return false;
    sampler->drained_ns = clock_now_ns();
    sampler->can_read_losses = kernel_counts_losses();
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
