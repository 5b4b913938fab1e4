// A stand-in for src/perf/syscalls.c, for PMUs that cannot be had. It serves the sysroot in $STANDIN, whose
// file "standin" has lines of these forms:
//     counters PMU N         how many events the PMU holds at once
//     working PMU N          a lie: only the first N events of a group count
//     kernel PMU FACTOR      a lie: what multiplies the counts of the kernel alone
//     share PMU FRACTION     how much of its time a task spends on that core type
//     rate PMU CONFIG N      what an event counts in a second; by default 1000 * (CONFIG % 65536 + 1)
//     watchdog PMU N         how many of its counters are held by something else
//     anygroup PMU 1         its driver accepts a group of any size, as RISC-V's does
//     noexclude PMU 1        it has PERF_PMU_CAP_NO_EXCLUDE
//     nointerrupt PMU 1      it has PERF_PMU_CAP_NO_INTERRUPT
//     paranoid N             the caller has no privilege, and this is kernel.perf_event_paranoid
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
#include "machine/topology.h"
#include "perf/syscalls.h"

enum { FIRST_FD = 1 << 24, EVENTS_MOST = 1 << 18, TYPES = 64, EXTENSION = 0x10000, ANY_THREAD = 1 << 21 };

#define DEVICES "/sys/bus/event_source/devices"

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

// The real kernel's clock takes the samples, and marks none as exact. So where the PMU would, xstat gets a
// copy of the ring, which is filled and marked when the event is disabled.
struct exact_ring {
    int fd;
    struct perf_event_mmap_page *real, *copy;
    size_t size;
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
    long type_without_cpus;               // of a core type that is registered and absent, or -1
    cpu_set_t affinity;                   // xstat's own; it runs on the first of these
    VEC(struct exact_ring) exact_rings;
} kernel;

static void find_cpus(void)
{
    vec_each (cpu, topology_online(kernel.machine))
        CPU_SET((size_t)*cpu, &kernel.affinity);
    kernel.type_without_cpus = -1;
    const string_vec names = machine_list(kernel.machine, DEVICES);
    vec_each (name, &names)
        if (text_equal(machine_read(kernel.machine, DEVICES "/%s/cpus", *name), ""))
            kernel.type_without_cpus = machine_read_number(kernel.machine, -1, DEVICES "/%s/type", *name);
}

static void boot(void)
{
    if (kernel.machine)
        return;
    kernel.machine = machine_new(&kernel.arena, getenv("STANDIN"));
    kernel.pmus = pmu_all(kernel.machine);
    find_cpus();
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

static long type_of(const struct perf_event_attr *attr)
{
    return (long)(is_generic(attr) ? attr->config >> PERF_PMU_TYPE_SHIFT : attr->type);
}

static struct pmu *pmu_of(const struct perf_event_attr *attr)
{
    const long type = type_of(attr);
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

static bool is_x86(void)
{
    return is_vendor("GenuineIntel") || is_vendor("AuthenticAMD");
}

static bool is_ibs(const struct pmu *pmu)
{
    return text_starts_with(pmu->name, "ibs_");
}

// Returns 0 or an errno, as does every check.
static int check_ibs(const struct perf_event_attr *attr, struct pmu *ibs)
{
    struct format swfilt;
    const bool filters = attr->config2 & 1 && pmu_format(kernel.machine, ibs, "swfilt", &swfilt);
    if (has_excludes(attr, !filters) || !attr->sample_period)
        return EINVAL;
    return !attr->freq && attr->sample_period % 16 ? EINVAL : 0;
}

// Only x86 reads precise_ip. On AMD a precise event goes to IBS.
static int check_precision(const struct perf_event_attr *attr)
{
    struct pmu *ibs = pmu_find(kernel.machine, "ibs_op");
    if (!is_x86())
        return 0;
    if (!ibs)
        return attr->sample_period ? 0 : EINVAL;
    if (attr->precise_ip > 2)
        return EOPNOTSUPP;
    if (is_generic(attr) ? attr->config != PERF_COUNT_HW_CPU_CYCLES
                         : attr->config != 0x76 && attr->config != 0xc1)
        return ENOENT;
    return check_ibs(attr, ibs);
}

// s390 has counters of its own for cycles and instructions in user space, and no filter.
static int check_s390(const struct perf_event_attr *attr)
{
    const bool has_user_counter = is_generic(attr) && attr->config <= PERF_COUNT_HW_INSTRUCTIONS;
    return attr->exclude_user || (attr->exclude_kernel && !has_user_counter) ? EOPNOTSUPP : 0;
}

static int check_permission(const struct event *event)
{
    const double paranoid = setting(-1, "paranoid");
    const bool sees_sibling =
        is_vendor("GenuineIntel") && !is_generic(&event->attr) && event->attr.config & ANY_THREAD;
    if (paranoid > 1 && !event->attr.exclude_kernel)
        return EACCES;
    return paranoid > 0 && (event->pid == -1 || sees_sibling) ? EACCES : 0;
}

static int check_capabilities(const struct event *event)
{
    if (setting(0, "noexclude %s", event->pmu->name) > 0 && has_excludes(&event->attr, true))
        return EINVAL;
    return setting(0, "nointerrupt %s", event->pmu->name) > 0 && event->attr.sample_period ? EOPNOTSUPP : 0;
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
    struct pmu *pmu = event->pmu;
    if (event->cpu >= 0 && !cpuset_has(topology_online(kernel.machine), event->cpu))
        return ENODEV;
    if (is_ibs(pmu))
        return check_ibs(attr, pmu);
    if (text_equal(pmu->name, "cpum_cf"))
        return check_s390(attr);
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
        if (is_topdown_field(event) && member->attr.config == event->attr.config)
            return EINVAL; // each field has one place in the register
        taken += counters_taken(member, leader);
    }
    if (setting(0, "anygroup %s", event->pmu->name) > 0)
        return 0;
    return taken > 1 && taken > setting(4, "counters %s", event->pmu->name) ? EINVAL : 0;
}

static int check(const struct event *event, const struct event *leader)
{
    int failure = check_permission(event);
    if (!failure)
        failure = check_event(event, leader);
    if (!failure)
        failure = check_capabilities(event);
    return failure ? failure : check_group(event, leader);
}

static struct exact_ring *exact_ring_of(int fd)
{
    vec_each (ring, &kernel.exact_rings)
        if (ring->fd == fd)
            return ring;
    return NULL;
}

// Nobody drains the real ring, so it never wraps.
static void mark_exact(const struct exact_ring *ring)
{
    const uint64_t tail = ring->copy->data_tail, head = ring->real->data_head;
    memcpy(ring->copy, ring->real, ring->real->data_offset + head);
    ring->copy->data_head = head;
    ring->copy->data_tail = tail;
    for (uint64_t at = 0; at < head;) {
        struct perf_event_header *header = (void *)((char *)ring->copy + ring->copy->data_offset + at);
        if (header->type == PERF_RECORD_SAMPLE)
            header->misc |= PERF_RECORD_MISC_EXACT_IP;
        at += header->size;
    }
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

// PEBS is exact from precision 2 on, and IBS always.
static int open_sampler(const struct event *event, const union kernel_attr *attr, unsigned long flags)
{
    const int fd = open_real_sampler(*attr, event->pid, event->cpu, flags);
    const int least_exact = is_vendor("AuthenticAMD") ? 1 : 2;
    if (fd >= 0 && (is_ibs(event->pmu) || (is_x86() && event->attr.precise_ip >= least_exact)))
        vec_push(&kernel.arena, &kernel.exact_rings, {.fd = fd});
    return fd;
}

static int *load_of(const struct event *event)
{
    return &kernel.load[event->pmu->type % TYPES][event->cpu + 1];
}

static bool counts_xstat_alone(const struct event *event)
{
    return event->pid == 0 && !event->attr.inherit;
}

// An event on xstat itself never competes with the command's.
static int load_from(const struct event *event)
{
    return counts_xstat_alone(event) ? 0 : event->taken;
}

int sys_perf_open(const union kernel_attr *attr, pid_t pid, int cpu, int group_fd, unsigned long flags)
{
    boot();
    struct event event = {.attr = attr->fields, .pmu = pmu_of(&attr->fields), .pid = pid, .cpu = cpu};
    struct event *leader = group_fd < 0 ? NULL : &kernel.events[group_fd - FIRST_FD];
    errno = event.pmu ? check(&event, leader) : ENOENT;
    // x86 makes a fake CPU of the type to try the event on, and says that it is out of memory.
    if (type_of(&event.attr) == kernel.type_without_cpus || kernel.count == EVENTS_MOST)
        errno = ENOMEM;
    if (errno || !event.pmu)
        return -1;
    if (attr->fields.sample_period)
        return open_sampler(&event, attr, flags);
    event.taken = counters_taken(&event, leader);
    *load_of(&event) += load_from(&event);
    kernel.events[kernel.count] = event;
    while (leader && leader->next)
        leader = leader->next;
    if (leader)
        leader->next = &kernel.events[kernel.count];
    return FIRST_FD + kernel.count++;
}

// The part of its time that the counted task spends on the PMU's CPUs.
static double residency(const struct event *event)
{
    const struct pmu *pmu = event->pmu;
    if (event->pid == -1)
        return 1;
    if (!counts_xstat_alone(event))
        return setting(1, "share %s", pmu->name);
    size_t cpu = 0;
    while (!CPU_ISSET(cpu, &kernel.affinity))
        cpu++;
    return !pmu->cpus.count || cpuset_has(&pmu->cpus, (int)cpu);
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
    share *= leader->cpu >= 0 ? 1 : residency(hardware); // one CPU has its part already
    return taken > room ? 0 : *load_of(hardware) > room ? share * room / *load_of(hardware) : share;
}

static double rate_of(const struct event *event)
{
    const struct perf_event_attr *attr = &event->attr;
    const uint64_t config = is_generic(attr) ? attr->config & PERF_HW_EVENT_MASK : attr->config;
    if (attr->type == PERF_TYPE_SOFTWARE && config <= PERF_COUNT_SW_TASK_CLOCK)
        return second;
    if (is_vendor("GenuineIntel") && config == 0x1cd && attr->config1 && !attr->precise_ip)
        return 0; // only PEBS tracks loads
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
    const int result = fd < FIRST_FD ? ioctl(fd, request, argument) : 0;
    const struct exact_ring *ring = exact_ring_of(fd);
    if (ring && ring->copy && request == PERF_EVENT_IOC_DISABLE)
        mark_exact(ring);
    return result;
}

bool sys_perf_serves(const char *root)
{
    return text_equal(root, getenv("STANDIN"));
}

void *sys_perf_map(int fd, size_t size)
{
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    struct exact_ring *ring = exact_ring_of(fd);
    if (ring && memory != MAP_FAILED) {
        void *copy = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        *ring = (struct exact_ring){fd, memory, copy, size};
        return memcpy(copy, memory, sizeof *ring->copy);
    }
    return memory == MAP_FAILED ? NULL : memory;
}

bool sys_get_affinity(cpu_set_t *cpus)
{
    boot();
    *cpus = kernel.affinity;
    return true;
}

bool sys_set_affinity(const cpu_set_t *cpus)
{
    kernel.affinity = *cpus;
    return true;
}

void sys_perf_close(int fd)
{
    struct exact_ring *ring = exact_ring_of(fd);
    if (ring && ring->real)
        munmap(ring->real, ring->size);
    if (ring)
        *ring = kernel.exact_rings.items[--kernel.exact_rings.count];
    if (fd < FIRST_FD)
        close(fd);
    else
        *load_of(&kernel.events[fd - FIRST_FD]) -= load_from(&kernel.events[fd - FIRST_FD]);
}
