// A stand-in for src/perf/syscalls.c, for PMUs that cannot be had. It serves the sysroot in $STANDIN, whose
// file "standin" has lines of these forms:
//     counters PMU N         how many events the PMU holds at once
//     working PMU N          a lie: only the first N events of a group count
//     kernel PMU FACTOR      a lie: what multiplies the counts of the kernel alone
//     share PMU FRACTION     how much of its time a task spends on that core type
//     rate PMU CONFIG N      what an event counts in a second; by default 1000 * (CONFIG % 65536 + 1)
//     watchdog PMU N         how many of its counters are held by something else
// Each read is one second later. User space has 3/4 of every count, and CPU n counts n + 1 times the rate.
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "machine/identity.h"
#include "machine/pmu.h"
#include "perf/syscalls.h"

enum { FIRST_FD = 1 << 24, EVENTS_MOST = 1 << 18, TYPES = 64, EXTENSION = 0x10000 };

static const double second = 1e9;

struct event {
    struct perf_event_attr attr;
    struct pmu *pmu; // NULL for software
    pid_t pid;
    int cpu;
    struct event *next; // in its group
    int taken;          // counters
    double reads;
};

static struct {
    struct arena arena;
    struct machine *machine;
    pmu_vec pmus;
    struct map settings;
    double_vec values;
    struct event *events;
    int count;
    int load[TYPES][CPUSET_MAX_CPUS + 1]; // open events, by PMU type and CPU
} kernel;

static void boot(void)
{
    kernel.machine = machine_new(&kernel.arena, getenv("STANDIN"));
    kernel.pmus = pmu_all(kernel.machine);
    kernel.events = arena_array(&kernel.arena, struct event, EVENTS_MOST);
    const char *text = file_read(&kernel.arena, machine_path(kernel.machine, "/standin"), SIZE_MAX, NULL);
    const string_vec lines = text_split(&kernel.arena, text, "\n");
    vec_each (line, &lines) {
        const char *value = strrchr(*line, ' ');
        if (value) {
            map_intern(&kernel.arena, &kernel.settings, *line, (size_t)(value - *line), kernel.values.count);
            vec_push(&kernel.arena, &kernel.values, strtod(value, NULL));
        }
    }
}

PRINTF_LIKE(2, 3) static double setting(double otherwise, const char *format, ...)
{
    char key[256];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(key, sizeof key, format, arguments);
    va_end(arguments);
    const size_t index = map_find_string(&kernel.settings, key);
    return index == NO_INDEX ? otherwise : kernel.values.items[index];
}

static bool is_generic(const struct perf_event_attr *attr)
{
    return attr->type == PERF_TYPE_HARDWARE || attr->type == PERF_TYPE_HW_CACHE;
}

static struct pmu *pmu_of(const struct perf_event_attr *attr)
{
    const uint64_t type = is_generic(attr) ? attr->config >> PERF_PMU_TYPE_SHIFT : attr->type;
    vec_each (pmu, &kernel.pmus)
        if ((*pmu)->type == type)
            return *pmu;
    return (is_generic(attr) && !type) || type == PERF_TYPE_RAW ? pmu_cores(kernel.machine)->items[0] : NULL;
}

static bool has_excludes(const struct perf_event_attr *attr, bool privilege_too)
{
    return attr->exclude_idle || attr->exclude_host || attr->exclude_guest ||
           (privilege_too && (attr->exclude_user || attr->exclude_kernel || attr->exclude_hv));
}

static bool is_vendor(const char *vendor)
{
    return text_equal(identity_of(kernel.machine)->vendor, vendor);
}

// On AMD a precise event goes to IBS. Returns 0 or an errno, as do the next two.
static int check_precision(const struct perf_event_attr *attr)
{
    struct pmu *ibs = pmu_find(kernel.machine, "ibs_op");
    struct format swfilt;
    if (!ibs)
        return attr->sample_period ? 0 : EINVAL;
    if (attr->precise_ip > 2)
        return EOPNOTSUPP;
    if (is_generic(attr) ? attr->config != PERF_COUNT_HW_CPU_CYCLES
                         : attr->config != 0x76 && attr->config != 0xc1)
        return ENOENT;
    const bool filters = attr->config2 & 1 && pmu_format(kernel.machine, ibs, "swfilt", &swfilt);
    return has_excludes(attr, !filters) || !attr->sample_period || (!attr->freq && attr->sample_period % 16)
               ? EINVAL
               : 0;
}

static bool is_hisilicon(const struct pmu *pmu)
{
    return text_starts_with(pmu->name, "hisi_pcie");
}

static bool is_topdown_field(const struct event *event)
{
    return is_vendor("GenuineIntel") && event->pmu->kind == PMU_CORE && !is_generic(&event->attr) &&
           (event->attr.config & ~0x700ULL) == 0x8000;
}

static int check_event(const struct event *event, const struct event *leader)
{
    const struct perf_event_attr *attr = &event->attr;
    const struct pmu *pmu = event->pmu;
    if (pmu->kind == PMU_CORE && pmu->cpus.count && event->cpu >= 0 && !cpuset_has(&pmu->cpus, event->cpu))
        return ENOENT;
    if (pmu->kind == PMU_UNCORE && event->pid != -1)
        return is_hisilicon(pmu) ? EOPNOTSUPP : EINVAL;
    if (pmu->kind != PMU_CORE && pmu->type >= PERF_TYPE_MAX && has_excludes(attr, true))
        return EINVAL;
    if (is_hisilicon(pmu) && (!attr->config2 || (attr->config1 & 0xf) > 10))
        return EINVAL;
    if (is_topdown_field(event) && (!leader || leader->attr.config != 0x400))
        return EINVAL;
    return attr->precise_ip ? check_precision(attr) : 0;
}

// A top-down field needs no counter, and neither does the second of two related HiSilicon events.
static int counters_taken(const struct event *event, const struct event *leader)
{
    if (event->pmu->kind == PMU_SOFTWARE || is_topdown_field(event))
        return 0;
    for (const struct event *other = leader; is_hisilicon(event->pmu) && other && other != event;
         other = other->next)
        if ((other->attr.config ^ event->attr.config) == EXTENSION &&
            other->attr.config1 == event->attr.config1 && other->attr.config2 == event->attr.config2)
            return 0;
    return 1;
}

static int check_group(const struct event *event, const struct event *leader)
{
    int taken = counters_taken(event, leader);
    if (leader && (event->attr.pinned || event->attr.exclusive || leader->cpu != event->cpu ||
                   leader->pid != event->pid))
        return EINVAL;
    for (const struct event *member = leader; member && event->pmu->kind != PMU_SOFTWARE;
         member = member->next) {
        if (member->pmu->kind != PMU_SOFTWARE && member->pmu != event->pmu)
            return EINVAL;
        taken += counters_taken(member, leader);
    }
    return taken > 1 && taken > setting(4, "counters %s", event->pmu->name) ? EINVAL : 0;
}

// What the stand-in accepts for sampling is served by the real kernel's clock.
static int open_real_sampler(union kernel_attr attr, pid_t pid, int cpu, unsigned long flags)
{
    attr.fields.type = PERF_TYPE_SOFTWARE;
    attr.fields.config = PERF_COUNT_SW_CPU_CLOCK;
    attr.fields.config1 = attr.fields.config2 = attr.fields.precise_ip = 0;
    attr.fields.exclude_kernel = true;
    return (int)syscall(SYS_perf_event_open, &attr, pid, cpu % sysconf(_SC_NPROCESSORS_ONLN), -1,
                        flags | PERF_FLAG_FD_CLOEXEC);
}

static int *load_of(const struct event *event)
{
    return &kernel.load[event->pmu->type % TYPES][event->cpu + 1];
}

// An event on xstat itself that no child inherits never competes with the command's.
static int load_from(const struct event *event)
{
    return event->pid == 0 && !event->attr.inherit ? 0 : event->taken;
}

int sys_perf_open(const union kernel_attr *attr, pid_t pid, int cpu, int group_fd, unsigned long flags)
{
    if (!kernel.machine)
        boot();
    struct event event = {.attr = attr->fields, .pmu = pmu_of(&attr->fields), .pid = pid, .cpu = cpu};
    struct event *leader = group_fd < 0 ? NULL : &kernel.events[group_fd - FIRST_FD];
    if (!event.pmu) {
        errno = ENOENT;
        return -1;
    }
    int failure = check_event(&event, leader);
    failure = failure ? failure : kernel.count == EVENTS_MOST ? ENOMEM : check_group(&event, leader);
    if ((errno = failure))
        return -1;
    if (attr->fields.sample_period)
        return open_real_sampler(*attr, pid, cpu, flags);
    event.taken = counters_taken(&event, leader);
    *load_of(&event) += load_from(&event);
    kernel.events[kernel.count] = event;
    while (leader && leader->next)
        leader = leader->next;
    if (leader)
        leader->next = &kernel.events[kernel.count];
    return FIRST_FD + kernel.count++;
}

// The part of its enabled time in which a group counts.
static double running_share(const struct event *leader)
{
    double share = 1;
    vec_each (core, pmu_cores(kernel.machine))
        if (leader->pid != -1 && (*core)->cpus.count && cpuset_has(&(*core)->cpus, leader->cpu))
            share = setting(1, "share %s", (*core)->name) / (double)(*core)->cpus.count;
    const struct event *hardware = NULL;
    int taken = 0;
    for (const struct event *member = leader; member; member = member->next) {
        hardware = member->pmu->kind == PMU_SOFTWARE ? hardware : member;
        taken += member->taken;
    }
    if (!hardware)
        return share;
    const double room =
        setting(4, "counters %s", hardware->pmu->name) - setting(0, "watchdog %s", hardware->pmu->name);
    share *= leader->pid == -1 ? 1 : setting(1, "share %s", hardware->pmu->name);
    return taken > room ? 0 : *load_of(hardware) > room ? share * room / *load_of(hardware) : share;
}

static double rate_of(const struct event *event)
{
    const struct perf_event_attr *attr = &event->attr;
    const uint64_t config = is_generic(attr) ? attr->config & PERF_HW_EVENT_MASK : attr->config;
    if (attr->type == PERF_TYPE_SOFTWARE && config <= PERF_COUNT_SW_TASK_CLOCK)
        return second;
    const double rate =
        setting(1000 * (double)(config % 65536 + 1), "rate %s %#jx", event->pmu->name, (uintmax_t)config);
    return rate *
           (attr->exclude_kernel ? 0.75
            : attr->exclude_user ? 0.25
                                 : 1) *
           (event->cpu < 0 ? 1 : event->cpu + 1);
}

// What a faulty PMU multiplies a count by.
static double lie_of(const struct event *event, uint64_t place_in_group)
{
    if ((double)place_in_group >= setting(EVENTS_MOST, "working %s", event->pmu->name))
        return 0;
    return event->attr.exclude_user ? setting(1, "kernel %s", event->pmu->name) : 1;
}

ssize_t sys_perf_read(int fd, void *buffer, size_t size)
{
    // Only a sampler reads less than a group's header: a count and its losses.
    if (size < 3 * sizeof(uint64_t)) {
        memset(buffer, 0, size);
        return (ssize_t)size;
    }
    struct event *leader = &kernel.events[fd - FIRST_FD];
    const double running = ++leader->reads * running_share(leader);
    uint64_t *words = buffer, count = 0;
    for (const struct event *member = leader; member && (count + 4) * sizeof *words <= size;
         member = member->next, count++)
        words[3 + count] = (uint64_t)(rate_of(member) * lie_of(member, count) * running + 0.5);
    words[0] = count;
    words[1] = (uint64_t)(leader->reads * second);
    words[2] = (uint64_t)(running * second + 0.5);
    return (ssize_t)((3 + count) * sizeof *words);
}

int sys_perf_ioctl(int fd, unsigned long request, uintptr_t argument)
{
    return fd < FIRST_FD ? ioctl(fd, request, argument) : 0;
}

bool sys_perf_serves(const char *root)
{
    return text_equal(root, getenv("STANDIN"));
}

void *sys_perf_map(int fd, size_t size)
{
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    return memory == MAP_FAILED ? NULL : memory;
}

void sys_perf_close(int fd)
{
    if (fd < FIRST_FD)
        close(fd);
    else
        *load_of(&kernel.events[fd - FIRST_FD]) -= load_from(&kernel.events[fd - FIRST_FD]);
}
