#include "engine/sample/sampling.h"

#include <errno.h>
#include <string.h>
#include <sys/param.h>
#include <time.h>

#include "arch/vendor.h"
#include "base/clock.h"
#include "engine/sample/rings.h"
#include "event/builtin.h"
#include "perf/failures.h"
#include "perf/fallback.h"
#include "sched/ladder.h"

// A prime, so that it does not keep step with the command's own timers.
enum { USUAL_FREQUENCY = 1999 };

// PERF_FORMAT_LOST, which came with Linux 6.0.
enum { FORMAT_LOST = 1 << 4 };

bool sampling_can_read_losses(void)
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

static union kernel_attr sampling_attr(const struct sampling *sampling, const struct event *event,
                                       const struct attr *attr, bool has_weights,
                                       const struct opening *opening)
{
    union kernel_attr full = kernel_attr_from(attr, opening);
    struct perf_event_attr *fields = &full.fields;
    fields->read_format = sampling->can_read_losses ? FORMAT_LOST : 0;
    fields->sample_type =
        PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | (has_weights ? PERF_SAMPLE_WEIGHT : 0);
    fields->mmap = fields->mmap2 = fields->comm = fields->comm_exec = fields->task = fields->sample_id_all =
        true;
    fields->use_clockid = true;
    fields->clockid = CLOCK_MONOTONIC;
    fields->watermark = true;
    fields->wakeup_watermark = (uint32_t)(rings_bytes() / 4);
    fields->disabled = sampling->setup->plan->target->kind == TARGET_COMMAND;
    set_rate(sampling->setup, event, fields);
    return full;
}

// One event being tried for sampling, and the last form of it that the kernel was offered.
struct attempt {
    const struct sampling *sampling;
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
    attempt->ladder = ladder_make(attempt->sampling->setup->machine, &modifiers, &encoding);
    int result = -EOPNOTSUPP;
    for (size_t i = 0; i < attempt->ladder.count && result < 0 && !fallback_is_denial(result); i++) {
        attempt->attr = sampling_attr(attempt->sampling, attempt->event, &attempt->ladder.rungs[i],
                                      attempt->ladder.has_weights, fallback->opening);
        result = kernel_open(&attempt->attr, fallback->opening);
    }
    return result;
}

static enum paranoid_level level_needed(const struct sampling *sampling, const struct encoding *encoding)
{
    if (sampling->setup->plan->target->kind == TARGET_CPUS)
        return PARANOID_CPUS;
    return encoding->attr.exclude & EXCLUDE_USER ? PARANOID_KERNEL : PARANOID_USER;
}

static bool explain_refusal(const struct attempt *attempt, const struct encoding *encoding, int result,
                            struct error *error)
{
    const struct sampling *sampling = attempt->sampling;
    const struct event *event = attempt->event;
    struct machine *machine = sampling->setup->machine;
    if (encoding->kind == PMU_CORE && !encoding->pmu) {
        error_set(error, "cannot sample %s. %s", event->name, failures_missing_pmu(machine));
        return remedy(error, "leave out -e to sample cpu-clock");
    }
    if (!attempt->ladder.count && vendor_of(machine, encoding->pmu)->has_no_count) {
        error_set(error, "cannot sample %s: %s", event->name, attempt->ladder.obstacle);
        if (event->modifiers.context)
            return remedy(error, "leave out the filter");
        return remedy(error, "%s", failures_permission(sampling->arena, machine, PARANOID_KERNEL));
    }
    if (!attempt->ladder.count) {
        error_set(error, "cannot sample %s precisely: %s", event->name, attempt->ladder.obstacle);
        return remedy(error, "leave out the filter, or write P for as much precision as it allows");
    }
    if (fallback_is_denial(result)) {
        error_set(error, "you may not sample %s", event->name);
        return remedy(error, "%s",
                      failures_permission(sampling->arena, machine, level_needed(sampling, encoding)));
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

bool sampling_negotiate(const struct sampling *sampling, const struct event *event,
                        const struct encoding *encoding, const struct opening *opening,
                        union kernel_attr *accepted, struct error *error)
{
    struct attempt attempt = {.sampling = sampling, .event = event};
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
        notes_add(sampling->setup->notes, "Sampled in user space only: you may not sample the kernel.");
    if (attempt.ladder.obstacle)
        notes_add(sampling->setup->notes, "The samples are not precise: %s.", attempt.ladder.obstacle);
    *accepted = attempt.attr;
    struct sample_table *table = sampling->table;
    table->precision = MIN(table->precision, accepted->fields.precise_ip);
    table->typed_precision = event->modifiers.precise;
    table->checks_precision = vendor_of(sampling->setup->machine, encoding->pmu)->checks_precision;
    table->samples_per_tick = samples_per_tick(&attr, &accepted->fields);
    table->is_time = builtin_is_clock(&encoding->attr);
    table->has_latency = attempt.ladder.has_weights;
    return true;
}
