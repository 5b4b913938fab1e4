#include "perf/negotiate.h"

#include <errno.h>
#include <string.h>
#include <sys/resource.h>

#include "arch/vendor.h"
#include "event/builtin.h"
#include "perf/accounted.h"
#include "perf/fallback.h"

bool negotiate_fatal(const struct attr *attr, const char *name, int failure, size_t fds_needed,
                     struct error *error)
{
    struct rlimit limit;
    if (failure == EMFILE && fds_needed && getrlimit(RLIMIT_NOFILE, &limit) == 0) {
        error_set(error, "too many open files: the counters need %zu, and the limit is %ju", fds_needed,
                  (uintmax_t)limit.rlim_cur);
        return remedy(error, "raise the hard limit (ulimit -Hn), or count fewer events, CPUs or threads");
    }
    if (failure == ENOSPC && attr->type == PERF_TYPE_BREAKPOINT) {
        error_set(error, "no debug register is left for %s: most CPUs have 4, and each breakpoint takes one",
                  name);
        return remedy(error, "count fewer at once, or add --no-multiplex to run the command once for each 4");
    }
    return fail(error, "cannot open %s: %s", name, strerror(failure));
}

bool negotiate_filter(int fd, const struct event *event, struct error *error)
{
    if (!event->filter || sys_perf_ioctl(fd, PERF_EVENT_IOC_SET_FILTER, (uintptr_t)event->filter) >= 0)
        return true;
    error_set(error, "the kernel rejects the filter '%.200s' for %s: %s", event->filter, event->name,
              strerror(errno));
    return remedy(error, "the tracepoint's format file in tracefs lists its fields");
}

// Whether a count of user space alone says anything. Switches and most tracepoints happen only in the kernel.
static bool makes_sense_in_user_space(const struct counter *counter)
{
    const struct attr *attr = &counter->encoding.attr;
    const uint64_t config = attr->config[0];
    if (attr->type == PERF_TYPE_SOFTWARE)
        return config != PERF_COUNT_SW_CONTEXT_SWITCHES && config != PERF_COUNT_SW_CPU_MIGRATIONS &&
               config != PERF_COUNT_SW_CGROUP_SWITCHES;
    return counter->encoding.kind == PMU_CORE || attr->type == PERF_TYPE_BREAKPOINT;
}

static int open_for_counting(const struct fallback *fallback, const struct attr *attr)
{
    return kernel_open_counter(attr, fallback->opening);
}

static int open_with_fallbacks(const struct counter *counter, struct open_state *state,
                               const struct opening *opening)
{
    const struct fallback fallback = {.encoding = &counter->encoding,
                                      .context = state->context,
                                      .opening = opening,
                                      .user_space_is_useful = makes_sense_in_user_space(counter),
                                      .open = open_for_counting};
    const int fd = fallback_open(&fallback, &state->attr);
    // A clock ignores the filter.
    if (fd >= 0 && fallback_left_out_kernel(&counter->encoding, &state->attr) &&
        !builtin_is_clock(&state->attr))
        state->context |= CONTEXT_USER;
    return fd;
}

// Intel's any=1 counts the core's other thread too.
static bool sees_other_tasks(struct machine *machine, const struct encoding *encoding)
{
    struct format any;
    if (encoding->kind != PMU_CORE || !encoding->pmu || builtin_is_generic(&encoding->attr))
        return false;
    return pmu_format(machine, encoding->pmu, "any", &any) && format_load(any, encoding->attr.config);
}

static enum paranoid_level level_needed(struct machine *machine, const struct encoding *encoding,
                                        struct place place)
{
    const struct attr *attr = &encoding->attr;
    if (place.task == ANY_TASK || sees_other_tasks(machine, encoding))
        return PARANOID_CPUS;
    return attr->exclude & EXCLUDE_KERNEL || builtin_is_clock(attr) ? PARANOID_USER : PARANOID_KERNEL;
}

// Resource usage has no filters.
static bool rusage_has(const struct negotiator *negotiator, const struct counter *counter)
{
    const struct event *event = plan_event_of(negotiator->plan, counter);
    return negotiator->has_rusage && event && event->modifiers.context == CONTEXT_ALL && !event->cpus.count &&
           accounted_as(&counter->encoding.attr) != ACCOUNTED_NOT;
}

static void deny(struct negotiator *negotiator, const struct counter *counter, struct open_state *state,
                 const struct opening *opening)
{
    state->status = STATUS_DENIED;
    failures_add(&negotiator->failures, FAILURE_DENIED, opening->name);
    negotiator->failures.needs[level_needed(negotiator->machine, &counter->encoding, opening->place)] = true;
}

static bool lacks_pmu(const struct counter *counter)
{
    return counter->encoding.kind == PMU_CORE && !counter->encoding.pmu;
}

static enum open_failure classify_failure(const struct counter *counter, int failure)
{
    if (lacks_pmu(counter))
        return FAILURE_NO_PMU;
    switch (failure) {
    case ENOENT:
    case ENODEV:
    case ENXIO:
        return FAILURE_NO_SUCH_EVENT;
    case EINVAL:
    case EOPNOTSUPP:
    case E2BIG:
        return builtin_is_generic(&counter->encoding.attr) && !(counter->encoding.attr.exclude & EXCLUDE_IDLE)
                   ? FAILURE_NO_SUCH_EVENT
                   : FAILURE_REJECTED;
    case ENOSYS:
        return FAILURE_NO_PERF_EVENTS;
    case EBUSY:
        return FAILURE_BUSY;
    default:
        return FAILURE_KINDS;
    }
}

static int try_alone(struct attr attr, struct opening opening)
{
    opening.group_fd = NO_FD;
    const int fd = kernel_open_counter(&attr, &opening);
    if (fd >= 0)
        sys_perf_close(fd);
    return fd;
}

// Whether a core PMU refused `attr` for its filter, as those of s390 and of many RISC-V cores do.
static bool is_filter_to_blame(const struct counter *counter, struct attr attr, int failure,
                               const struct opening *opening)
{
    if (counter->encoding.kind != PMU_CORE || !(attr.exclude & EXCLUDE_PRIVILEGE) ||
        (failure != EINVAL && failure != EOPNOTSUPP))
        return false;
    attr.exclude = 0;
    const int unfiltered = try_alone(attr, *opening);
    if (!fallback_is_denial(unfiltered))
        return unfiltered >= 0;
    // Every PMU has cycles, so only the filter can be what is wrong with them.
    const struct attr user_cycles = {
        .type = PERF_TYPE_HARDWARE, .config = {PERF_COUNT_HW_CPU_CYCLES}, .exclude = EXCLUDE_KERNEL};
    return try_alone(user_cycles, *opening) == -EINVAL;
}

// Records why a counter cannot be opened. False if that should end the run.
static bool refuse(struct negotiator *negotiator, size_t index, int failure, const struct opening *opening,
                   struct error *error)
{
    const struct counter *counter = &negotiator->plan->counters.items[index];
    struct open_state *state = &negotiator->states[index];
    enum open_failure cause = classify_failure(counter, failure);
    if (cause == FAILURE_KINDS && !fallback_is_denial(-failure))
        return negotiate_fatal(&state->attr, opening->name, failure, negotiator->plan->counters.count, error);
    // A filter that was not typed stood in for a permission.
    if (is_filter_to_blame(counter, state->attr, failure, opening))
        cause = state->context & CONTEXT_PRIVILEGE ? FAILURE_UNFILTERABLE : FAILURE_KINDS;
    if (counter->event == NO_INDEX) {
        state->status = STATUS_NOT_SUPPORTED;
    } else if ((cause == FAILURE_KINDS || cause == FAILURE_NO_PERF_EVENTS) &&
               rusage_has(negotiator, counter)) {
        state->left_to_rusage = true;
    } else if (cause == FAILURE_KINDS) {
        deny(negotiator, counter, state, opening);
    } else {
        state->status = cause == FAILURE_BUSY ? STATUS_NOT_COUNTED : STATUS_NOT_SUPPORTED;
        failures_add(&negotiator->failures, cause, opening->name);
    }
    return true;
}

static void keep(struct negotiator *negotiator, accepted_group_vec *accepted, size_t index, int fd,
                 bool leads)
{
    const struct counter *counter = &negotiator->plan->counters.items[index];
    const struct event *event = plan_event_of(negotiator->plan, counter);
    if (leads)
        vec_push(negotiator->arena, accepted, {0});
    vec_push(negotiator->arena, &vec_last(accepted)->counters, index);
    vec_push(negotiator->arena, &vec_last(accepted)->fds, fd);
    negotiator->failures.any_opened = true;
    if (!event || negotiator->states[index].context == event->modifiers.context)
        return;
    // The counter stays open, as a witness that resource usage has missed no process.
    if (rusage_has(negotiator, counter) && !negotiator->is_divided) {
        negotiator->states[index].left_to_rusage = true;
        return;
    }
    failures_add(&negotiator->failures, FAILURE_USER_ONLY, event->name);
    negotiator->failures.needs[PARANOID_KERNEL] = true;
}

static void mark_not_counted(struct negotiator *negotiator, const struct group *group)
{
    vec_each (index, &group->counters)
        if (negotiator->states[*index].status == STATUS_COUNTED)
            negotiator->states[*index].status = STATUS_NOT_COUNTED;
}

// A strict group counts together or not at all.
static void abandon(struct negotiator *negotiator, const struct group *group, accepted_group_vec *accepted)
{
    const struct accepted_group *partial = vec_last(accepted);
    size_t fitting = 0, wanted = 0;
    vec_each (index, &partial->counters)
        fitting += negotiator->plan->counters.items[*index].encoding.kind != PMU_SOFTWARE;
    vec_each (index, &group->counters)
        wanted += negotiator->plan->counters.items[*index].encoding.kind != PMU_SOFTWARE;
    mark_not_counted(negotiator, group);
    notes_add(negotiator->notes,
              "Not counted: %s. Only %zu of its %zu events fit on the PMU at once; split it, or add :W to "
              "let xstat do so.",
              plan_group_name(negotiator->arena, negotiator->plan, group),
              wanted ? fitting : partial->counters.count, wanted ? wanted : group->counters.count);
    kernel_close_all(partial->fds.items, partial->fds.count, false);
    accepted->count--;
}

// Some devices, clocks and drivers accept a filter and then ignore it.
static bool is_unfilterable(const struct negotiator *negotiator, const struct counter *counter,
                            const struct open_state *state, struct place place)
{
    if (!state->context || lacks_pmu(counter))
        return false;
    const unsigned ignored = vendor_of(negotiator->machine, counter->encoding.pmu)->ignored_filters;
    const unsigned moot = place.task == ANY_TASK ? 0 : EXCLUDE_IDLE; // a task is never the idle one
    if (state->attr.exclude & ignored & ~moot)
        return true;
    return counter->encoding.kind == PMU_UNCORE ||
           (builtin_is_clock(&state->attr) && state->context != (CONTEXT_USER | CONTEXT_KERNEL));
}

static bool lacks_count(struct machine *machine, const struct encoding *encoding)
{
    const struct vendor *vendor =
        vendor_of(machine, builtin_is_generic(&encoding->attr) ? NULL : encoding->pmu);
    return vendor->has_no_count || (vendor->needs_sampling && vendor->needs_sampling(&encoding->attr));
}

// Marks a counter that the kernel might open, but whose count would be false. True if it is one.
static bool rule_out(struct negotiator *negotiator, size_t index, const struct opening *opening)
{
    const struct counter *counter = &negotiator->plan->counters.items[index];
    struct open_state *state = &negotiator->states[index];
    const bool has_no_count = lacks_count(negotiator->machine, &counter->encoding);
    if (!has_no_count && !is_unfilterable(negotiator, counter, state, opening->place))
        return false;
    state->status = STATUS_NOT_SUPPORTED;
    failures_add(&negotiator->failures, has_no_count ? FAILURE_NO_COUNT : FAILURE_UNFILTERABLE,
                 opening->name);
    return true;
}

// The fd, or minus the errno. `is_apart` is set if the counter opens only outside its group.
static int open_member(const struct counter *counter, struct open_state *state, const struct opening *opening,
                       bool *is_apart)
{
    const struct open_state asked = *state;
    const int fd = open_with_fallbacks(counter, state, opening);
    if (opening->group_fd == NO_FD || (fd != -EINVAL && fd != -E2BIG && fd != -ENOSPC))
        return fd;
    const unsigned refused = state->attr.exclude;
    struct opening alone = *opening;
    alone.group_fd = NO_FD;
    *state = asked;
    const int alone_fd = open_with_fallbacks(counter, state, &alone);
    // The group was not to blame if the counter needed a fallback that only a leader gets.
    const bool has_new_form = alone_fd >= 0 && state->attr.exclude != refused;
    const int member_fd = has_new_form ? kernel_open_counter(&state->attr, opening) : fd;
    *is_apart = member_fd < 0;
    if (*is_apart)
        return alone_fd;
    sys_perf_close(alone_fd);
    return member_fd;
}

bool negotiate_group(struct negotiator *negotiator, const struct group *group, struct opening opening,
                     accepted_group_vec *accepted, struct error *error)
{
    // The plan has said why. The kernel may well accept such a group, and count something else.
    if (group->conflict && !negotiator->plan->counters.items[*vec_last(&group->counters)].may_leave) {
        mark_not_counted(negotiator, group);
        return true;
    }
    opening.group_fd = NO_FD;
    vec_each (index, &group->counters) {
        const struct counter *counter = &negotiator->plan->counters.items[*index];
        const struct event *event = plan_event_of(negotiator->plan, counter);
        opening.name = event ? event->name : counter->encoding.label;
        if (rule_out(negotiator, *index, &opening))
            continue;
        bool is_apart = false;
        const int fd = open_member(counter, &negotiator->states[*index], &opening, &is_apart);
        if (fd < 0 && !refuse(negotiator, *index, -fd, &opening, error))
            return false;
        if (fd >= 0 && is_apart && !counter->may_leave) {
            sys_perf_close(fd);
            abandon(negotiator, group, accepted);
            return true;
        }
        if (fd >= 0) {
            keep(negotiator, accepted, *index, fd, is_apart || opening.group_fd == NO_FD);
            opening.group_fd = vec_last(accepted)->fds.items[0];
        }
    }
    return true;
}
