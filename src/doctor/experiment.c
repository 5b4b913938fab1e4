#include "doctor/experiment.h"

#include <errno.h>

#include "event/resolve.h"
#include "perf/fallback.h"

enum { ATTEMPTS = 5 };

static int open_counter(const struct fallback *fallback, const struct attr *attr)
{
    return kernel_open_counter(attr, fallback->opening);
}

// The fd, or minus the errno.
static int open_event(struct resolver *resolver, const char *name, int leader)
{
    event_vec events = {0};
    struct error unknown;
    if (!resolve_list(resolver, name, ORIGIN_HIDDEN, &events, &unknown))
        return -ENOENT;
    const struct opening opening = {
        .place = {OWN_TASK, ANY_CPU}, .cgroup_fd = NO_FD, .group_fd = leader, .inherit = true};
    const struct fallback fallback = {
        .encoding = events.items[0].encodings.items, .opening = &opening, .open = open_counter};
    struct attr attr = fallback.encoding->attr;
    attr.exclude &= ~(unsigned)EXCLUDE_GUEST; // xstat runs no guest, and some PMUs refuse the filter
    return fallback_open(&fallback, &attr);
}

static struct experiment count_work(int leader, size_t count, void (*work)(void))
{
    struct reading before[EXPERIMENT_EVENTS_MAX], after[EXPERIMENT_EVENTS_MAX];
    if (sys_perf_ioctl(leader, PERF_EVENT_IOC_ENABLE, 0) < 0 || !kernel_read_group(leader, count, before))
        return (struct experiment){.end = EXPERIMENT_REFUSED, .refusal = -errno};
    work();
    if (!kernel_read_group(leader, count, after))
        return (struct experiment){.end = EXPERIMENT_REFUSED, .refusal = -errno};
    if (!after->running)
        return (struct experiment){.end = EXPERIMENT_NEVER_RAN};
    if (after->running - before->running < after->enabled - before->enabled)
        return (struct experiment){.end = EXPERIMENT_INTERRUPTED};
    struct experiment counted = {.end = EXPERIMENT_COUNTED};
    for (size_t i = 0; i < count; i++)
        counted.counts[i] = after[i].value - before[i].value;
    return counted;
}

struct experiment experiment_run(struct machine *machine, struct pmu *pmu, const char *const *events,
                                 size_t count, void (*work)(void))
{
    assert(count > 0 && count <= EXPERIMENT_EVENTS_MAX);
    struct notes discarded = {.arena = machine->arena};
    struct resolver resolver = {.arena = machine->arena,
                                .machine = machine,
                                .tables = tables_new(machine, &(string_vec){0}),
                                .notes = &discarded,
                                .core_type = pmu};
    struct experiment result = {.end = EXPERIMENT_INTERRUPTED};
    int fds[EXPERIMENT_EVENTS_MAX] = {0};
    size_t opened = 0;
    for (; opened < count; opened++) {
        fds[opened] = open_event(&resolver, events[opened], opened ? fds[0] : NO_FD);
        if (fds[opened] < 0) {
            result = (struct experiment){.end = EXPERIMENT_REFUSED, .refusal = fds[opened]};
            break;
        }
    }
    for (int attempt = 0; attempt < ATTEMPTS && result.end == EXPERIMENT_INTERRUPTED; attempt++)
        result = count_work(fds[0], count, work);
    kernel_close_all(fds, opened, false);
    return result;
}
