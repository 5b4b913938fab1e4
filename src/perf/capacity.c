// Asks the kernel what a PMU can hold. That a group opens is not enough: x86 leaves the NMI watchdog's
// counter out of its check, and RISC-V and older AMD uncore drivers check nothing. So the group is also tried
// out.
#include <errno.h>

#include "perf/kernel.h"

static bool runs_when_enabled(const int_vec *fds)
{
    struct reading values[GROUP_READ_WORDS] = {0};
    // A trial that cannot be made is no evidence against the group.
    if (sys_perf_ioctl(fds->items[0], PERF_EVENT_IOC_ENABLE, 0) < 0)
        return true;
    if (!kernel_read_group(fds->items[0], fds->count, values))
        return true;
    return values[0].running > 0 || values[0].enabled == 0;
}

// An event on xstat counts only while xstat is on the PMU's core type. It never leaves the CPUs it was given.
static bool runs_on_core_type(const struct pmu *pmu, const int_vec *fds)
{
    cpu_set_t home, there;
    if (!sys_get_affinity(&home))
        return true;
    CPU_ZERO(&there);
    vec_each (cpu, &pmu->cpus)
        if (CPU_ISSET((size_t)*cpu, &home))
            CPU_SET((size_t)*cpu, &there);
    if (CPU_EQUAL(&there, &home))
        return runs_when_enabled(fds);
    if (!CPU_COUNT(&there) || !sys_set_affinity(&there))
        return true;
    const bool runs = runs_when_enabled(fds);
    sys_set_affinity(&home);
    return runs;
}

// In user space, which any user may count, unless the PMU has no filters.
static int open_for_trial(struct attr attr, const struct opening *opening)
{
    attr.exclude = opening->place.task == ANY_TASK ? 0 : EXCLUDE_KERNEL | EXCLUDE_GUEST;
    attr.pinned = attr.exclusive = false;
    const int fd = kernel_open_counter(&attr, opening);
    if (!attr.exclude || (fd != -EINVAL && fd != -EOPNOTSUPP))
        return fd;
    attr.exclude = 0;
    return kernel_open_counter(&attr, opening);
}

bool kernel_fits(const struct pmu *pmu, const struct attr *attrs, size_t count)
{
    const bool is_uncore = pmu->kind == PMU_UNCORE;
    const struct place place = {is_uncore ? ANY_TASK : OWN_TASK,
                                is_uncore && pmu->cpus.count ? pmu->cpus.items[0] : ANY_CPU};
    const struct opening alone = {.place = place, .cgroup_fd = NO_FD, .group_fd = NO_FD};
    struct opening together = alone;
    struct arena scratch = {0};
    int_vec fds = {0};
    bool fits = true;
    for (size_t i = 0; i < count && fits; i++) {
        int fd = open_for_trial(attrs[i], &together);
        if (fd < 0 && fds.count) {
            // If it opens alone, it was refused for lack of room.
            fd = open_for_trial(attrs[i], &alone);
            fits = fd < 0;
        }
        if (fd >= 0)
            vec_push(&scratch, &fds, fd);
        together.group_fd = fds.count ? fds.items[0] : NO_FD;
    }
    if (fits && fds.count)
        fits = is_uncore || !pmu->cpus.count ? runs_when_enabled(&fds) : runs_on_core_type(pmu, &fds);
    kernel_close_all(fds.items, fds.count, false);
    arena_free(&scratch);
    return fits;
}
