#include "engine/divide/switches.h"

#include <errno.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "engine/divide/slices.h"
#include "machine/process.h"
#include "machine/topology.h"
#include "perf/ring.h"
#include "result/row.h"

// The largest ring holds some 7,000 switches with the default events.
enum { RING_BYTES_MAX = 2 << 20, RING_BYTES_MIN = 64 << 10, IDLE = 0, REAPED = -1, EDGE = -2 };

struct cpu {
    int number;
    int fd; // of its ring
    struct perf_event_mmap_page *page;
    uint64_t head;
    pid_t exiting; // in this slice; or 0
    struct slices slices;
};

struct switches {
    struct arena arena;
    struct counters *counters;
    const struct counters_request *opening;
    struct roster roster;
    struct census *census;
    VEC(struct cpu) cpus;
    int_vec fds;
    int epoll;
    struct reading *pending_rest, *rests[PERIODS]; // by column
    bool knows_idle;      // in a namespace, every task outside it has the idle task's id
    bool has_lost_names;  // since the last update
    bool has_lost_counts; // since the last edge
};

struct record {
    struct perf_event_header header;
    union {
        struct {
            uint64_t tap;
            pid_t pid, tid;
            uint64_t time, members, enabled, running, values[GROUP_READ_WORDS];
        } sample;
        struct {
            pid_t pid, parent, tid;
        } task;
    };
};

static union kernel_attr tap_attr(const struct opening *opening)
{
    const struct attr switches = {.type = PERF_TYPE_SOFTWARE, .config = {PERF_COUNT_SW_CONTEXT_SWITCHES}};
    union kernel_attr attr = kernel_attr_from(&switches, opening);
    attr.fields.disabled = attr.fields.enable_on_exec = false;
    attr.fields.sample_period = 1;
    attr.fields.sample_type = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_TID | PERF_SAMPLE_TIME;
    if (opening->group_fd != NO_FD)
        attr.fields.sample_type |= PERF_SAMPLE_READ;
    kernel_attr_use_clock(&attr);
    return attr;
}

static int keep_open(struct switches *switches, const union kernel_attr *attr, const struct opening *opening)
{
    const int fd = kernel_open(attr, opening);
    errno = -fd;
    if (fd >= 0)
        vec_push(&switches->arena, &switches->fds, fd);
    return fd;
}

static size_t mapped_bytes(size_t data_bytes)
{
    return (size_t)getpagesize() + data_bytes;
}

// The ring's own event is a tap of no group. It is never off the CPU, so it sees the switches that
// multiplexed groups miss.
static struct cpu *add_cpu(struct switches *switches, int number)
{
    const struct opening opening = {.place = {ANY_TASK, number}, .cgroup_fd = NO_FD, .group_fd = NO_FD};
    union kernel_attr attr = tap_attr(&opening);
    attr.fields.task = attr.fields.watermark = true;
    attr.fields.wakeup_watermark = RING_BYTES_MIN / 2;
    struct cpu cpu = {
        .number = number, .fd = keep_open(switches, &attr, &opening), .slices.rest = switches->pending_rest};
    for (size_t bytes = RING_BYTES_MAX; cpu.fd >= 0 && !cpu.page && bytes >= RING_BYTES_MIN; bytes /= 2)
        cpu.page = sys_perf_map(cpu.fd, mapped_bytes(bytes));
    if (!cpu.page)
        return NULL;
    struct tap own = {.fd = cpu.fd};
    sys_perf_ioctl(own.fd, PERF_EVENT_IOC_ID, (uintptr_t)&own.id);
    vec_push(&switches->arena, &cpu.slices.taps, own);
    epoll_ctl(switches->epoll, EPOLL_CTL_ADD, cpu.fd, &(struct epoll_event){.events = EPOLLIN | EPOLLET});
    vec_push(&switches->arena, &switches->cpus, cpu);
    return vec_last(&switches->cpus);
}

static struct cpu *cpu_numbered(struct switches *switches, int number)
{
    vec_each (cpu, &switches->cpus)
        if (cpu->number == number)
            return cpu;
    return add_cpu(switches, number);
}

static bool add_tap(struct switches *switches, const struct opened *leader, const struct opened *end)
{
    const struct opening opening = {.place = leader->place, .cgroup_fd = NO_FD, .group_fd = leader->fd};
    const union kernel_attr attr = tap_attr(&opening);
    struct cpu *cpu = cpu_numbered(switches, leader->place.cpu);
    struct tap tap = {.fd = cpu ? keep_open(switches, &attr, &opening) : NO_FD};
    if (tap.fd < 0 || sys_perf_ioctl(tap.fd, PERF_EVENT_IOC_SET_OUTPUT, (uintptr_t)cpu->fd) < 0 ||
        sys_perf_ioctl(tap.fd, PERF_EVENT_IOC_ID, (uintptr_t)&tap.id) < 0)
        return false;
    for (const struct opened *member = leader; member < end && (member == leader || !member->leads); member++)
        vec_push(&switches->arena, &tap.columns,
                 columns_find(&switches->roster.columns, (struct column){member->counter, ANY_CPU}));
    tap.last = arena_array(&switches->arena, struct reading, tap.columns.count);
    vec_push(&switches->arena, &cpu->slices.taps, tap);
    return true;
}

static void hear(void *context, const struct census_record *record)
{
    struct switches *switches = context;
    switches->has_lost_names |= record->header.type == PERF_RECORD_LOST;
    roster_hear(&switches->roster, record);
}

static bool is_in_first_namespace(void)
{
    const ino_t first_namespace = 0xeffffffc; // PROC_PID_INIT_INO
    struct stat namespace;
    return stat("/proc/self/ns/pid", &namespace) < 0 || namespace.st_ino == first_namespace;
}

// Now, because a task may be gone by the time that its samples are read.
static void list_tasks(struct switches *switches)
{
    struct arena scratch = {0};
    int_vec processes = {0};
    process_list_all(&scratch, &processes);
    vec_each (process, &processes) {
        int_vec threads = {0};
        process_threads(&scratch, *process, &threads);
        vec_each (thread, &threads)
            if (!roster_find(&switches->roster, *thread, LATEST))
                roster_add_running(&switches->roster, *process, *thread);
    }
    arena_free(&scratch);
    roster_add_born(&switches->roster, NULL, IDLE, IDLE, 0);
    roster_rename(&switches->roster, IDLE, "[idle]", true, 0);
    switches->knows_idle = is_in_first_namespace();
}

static bool follow_tasks(struct switches *switches)
{
    int any = ANY_TASK;
    switches->census = census_open(topology_online(switches->opening->machine),
                                   &(int_vec){.items = &any, .count = 1}, false, CENSUS_LARGE);
    if (!switches->census)
        return false;
    census_listen(switches->census, hear, switches);
    census_watch(switches->census);
    epoll_ctl(switches->epoll, EPOLL_CTL_ADD, census_fd(switches->census),
              &(struct epoll_event){.events = EPOLLIN});
    list_tasks(switches);
    return true;
}

static void make_columns(struct switches *switches, const opened_vec *counters, enum task_division division)
{
    struct arena *arena = &switches->arena;
    column_vec columns = {0};
    vec_each (counter, counters)
        if (columns_find(&columns, (struct column){counter->counter, ANY_CPU}) == NO_INDEX)
            vec_push(arena, &columns, {counter->counter, ANY_CPU});
    switches->roster = roster_new(arena, division, columns);
    switches->pending_rest = arena_array(arena, struct reading, columns.count);
    for (size_t period = 0; period < PERIODS; period++)
        switches->rests[period] = arena_array(arena, struct reading, columns.count);
}

static void switches_close(void *division)
{
    struct switches *switches = division;
    census_close(switches->census);
    vec_each (cpu, &switches->cpus)
        munmap(cpu->page, mapped_bytes(cpu->page->data_size));
    kernel_close_all(switches->fds.items, switches->fds.count, false);
    if (switches->epoll >= 0)
        close(switches->epoll);
    struct arena arena = switches->arena;
    arena_free(&arena);
}

static void *switches_open(const struct divider_request *request, struct error *error)
{
    struct counters *counters = request->counters;
    struct arena arena = {0};
    struct switches *switches = arena_new(&arena, struct switches);
    *switches = (struct switches){.arena = arena,
                                  .counters = counters,
                                  .opening = counters_request_of(counters),
                                  .epoll = epoll_create1(EPOLL_CLOEXEC)};
    const opened_vec *opened = counters_opened(counters);
    make_columns(switches, opened, request->setup->division);
    switches->roster.tasks_kept = request->setup->tasks_kept;
    bool is_open = switches->epoll >= 0 && (!opened->count || follow_tasks(switches));
    vec_each (counter, opened)
        is_open = is_open && (!counter->leads || add_tap(switches, counter, opened->items + opened->count));
    if (is_open)
        return switches;
    error_set(error, "cannot follow the context switches of whole CPUs: %m");
    error_set_remedy(error, "run xstat as root, or name a command or -p");
    switches_close(switches);
    return NULL;
}

static int switches_fd(const void *division)
{
    const struct switches *switches = division;
    return switches->epoll;
}

// A task may have been reaped, and so have no id, before it leaves its CPU for the last time.
static struct task *task_in(struct switches *switches, const struct cpu *cpu, const struct record *record)
{
    const pid_t id = record->sample.tid == REAPED && cpu->exiting ? cpu->exiting : record->sample.tid;
    if (id == REAPED || (id == IDLE && !switches->knows_idle))
        return NULL;
    struct task *task = roster_find(&switches->roster, id, record->sample.time);
    if (task)
        return task;
    // The census is ahead, and may know that this thread has since executed a program.
    task = roster_find(&switches->roster, record->sample.pid, LATEST);
    return task && task->former_id == id
               ? task
               : roster_add_running(&switches->roster, MAX(record->sample.pid, 0), id);
}

// No task follows itself on a CPU, and no tap samples one switch twice. A task may be reaped, and so lose its
// id, between two samples of its last switch.
static bool is_of_open_slice(const struct cpu *cpu, const struct tap *tap, pid_t id)
{
    const struct slices *slices = &cpu->slices;
    return slices->is_open && !cpu->exiting && tap->last_slice != slices->number &&
           (id == slices->id || id == REAPED);
}

static void read_sample(struct switches *switches, struct cpu *cpu, struct tap *tap,
                        const struct record *record)
{
    if (!is_of_open_slice(cpu, tap, record->sample.tid))
        slices_end(&cpu->slices, record->sample.tid, task_in(switches, cpu, record), record->sample.time);
    cpu->exiting = 0;
    struct reading values[tap->columns.count + 1];
    for (size_t i = 0; i < tap->columns.count; i++)
        values[i] =
            (struct reading){record->sample.values[i], record->sample.enabled, record->sample.running};
    slices_add(&cpu->slices, tap, values);
}

static void pass_to_tap(struct switches *switches, struct cpu *cpu, const struct record *record)
{
    vec_each (tap, &cpu->slices.taps)
        if (tap->id == record->sample.tap)
            read_sample(switches, cpu, tap, record);
}

static void read_ring(struct switches *switches, struct cpu *cpu)
{
    struct record record;
    uint64_t position = cpu->page->data_tail;
    while (position < cpu->head) {
        const uint32_t type = ring_next(cpu->page, &position, &record, sizeof record).type;
        if (type == PERF_RECORD_SAMPLE)
            pass_to_tap(switches, cpu, &record);
        else if (type == PERF_RECORD_EXIT)
            cpu->exiting = record.task.tid;
        else if (type == PERF_RECORD_LOST)
            slices_note_loss(&cpu->slices);
        switches->has_lost_counts |= type == PERF_RECORD_LOST;
    }
    ring_release(cpu->page, position);
}

static void doubt_names(struct switches *switches)
{
    vec_each (task, &switches->roster.tasks)
        if ((*task)->id != IDLE && !(*task)->is_settled)
            roster_doubt(*task);
    switches->has_lost_names = false;
}

// The heads are read first, so that the census has the birth of every task before them.
static void switches_update(void *division)
{
    struct switches *switches = division;
    struct epoll_event ready[64];
    epoll_wait(switches->epoll, ready, LENGTH(ready), 0);
    vec_each (cpu, &switches->cpus)
        cpu->head = ring_head(cpu->page);
    if (switches->census)
        census_update(switches->census);
    if (switches->has_lost_names)
        doubt_names(switches);
    vec_each (cpu, &switches->cpus)
        read_ring(switches, cpu);
}

// Reads each tap's group. False if there has been a switch since the ring was read.
static bool read_taps(struct arena *arena, const struct cpu *cpu, struct reading **values)
{
    for (size_t i = 0; i < cpu->slices.taps.count; i++) {
        const struct tap *tap = &cpu->slices.taps.items[i];
        values[i] = arena_array(arena, struct reading, tap->columns.count + 1);
        if (!kernel_read_group(tap->fd, tap->columns.count + 1, values[i]))
            values[i] = NULL;
    }
    return ring_head(cpu->page) == cpu->page->data_tail;
}

// What has been counted since the last switch is xstat's own if it is on that CPU, and else nobody's. On a
// CPU that switches too often for a reading, it is too little to matter that it comes with the next sample.
static void end_slice(struct switches *switches, struct cpu *cpu)
{
    enum { TRIES = 3 };
    struct arena scratch = {0};
    struct slices *slices = &cpu->slices;
    struct reading **values = arena_array(&scratch, struct reading *, slices->taps.count);
    bool is_read = false;
    for (int i = 0; i < TRIES && !is_read; i++) {
        switches_update(switches);
        is_read = read_taps(&scratch, cpu, values);
    }
    if (is_read) {
        const bool is_here = sched_getcpu() == cpu->number;
        slices_end(slices, EDGE, is_here ? roster_find(&switches->roster, gettid(), LATEST) : NULL,
                   (uint64_t)clock_now_ns());
        for (size_t i = 0; i < slices->taps.count; i++)
            if (values[i])
                slices_add(slices, &slices->taps.items[i], values[i]);
        slices_close(slices);
    }
    arena_free(&scratch);
}

static void visit_cpus(struct switches *switches)
{
    cpu_set_t home, one;
    const bool may_move = !switches->opening->no_affinity && sys_get_affinity(&home);
    vec_each (cpu, &switches->cpus) {
        CPU_ZERO(&one);
        CPU_SET((size_t)cpu->number, &one);
        if (may_move)
            sys_set_affinity(&one);
        end_slice(switches, cpu);
    }
    if (may_move)
        sys_set_affinity(&home);
}

static void pass_edge(struct switches *switches, bool keep)
{
    const size_t width = switches->roster.columns.count;
    visit_cpus(switches);
    vec_each (task, &switches->roster.tasks) {
        // Idling is a part of the machine's total, and no thread.
        const bool has_row = (*task)->id != IDLE || switches->roster.division == TASKS_BY_PROCESS;
        roster_settle_pending(&switches->roster, *task, keep && has_row);
    }
    for (size_t period = 0; keep && period < PERIODS; period++)
        cells_add(switches->rests[period], switches->pending_rest, width);
    memset(switches->pending_rest, 0, width * sizeof *switches->pending_rest);
    if (keep && switches->has_lost_counts)
        notes_add(switches->opening->notes, "The kernel dropped records of context switches, so some of the "
                                            "tasks' counts are in the row " ROW_UNATTRIBUTED ".");
    switches->has_lost_counts = false;
}

static bool switches_begin(void *division, struct error *error)
{
    struct switches *switches = division;
    if (!counters_begin(switches->counters, error))
        return false;
    pass_edge(switches, false);
    return true;
}

static bool switches_collect(void *division, bool keep, struct error *error)
{
    struct switches *switches = division;
    pass_edge(switches, keep);
    return counters_collect(switches->counters, keep, error);
}

// A task still runs for a moment after its exit, so it is kept for one more period.
static bool may_still_run(const struct task *task)
{
    return !task->is_settled;
}

static bool switches_take(void *division, struct arena *arena, bool whole_run,
                          struct measurement *measurement, struct error *error)
{
    (void)error;
    struct switches *switches = division;
    struct roster *roster = &switches->roster;
    const enum period period = whole_run ? PERIOD_WHOLE : PERIOD_RECENT;
    const size_t width = roster->columns.count;
    struct breakdown *breakdown = roster_sum_up(roster, arena, period);
    if (cells_have_count(switches->rests[period], width))
        breakdown_add_to_rest(arena, breakdown, switches->rests[period]);
    if (breakdown->rest && !switches->knows_idle)
        notes_add(switches->opening->notes, ROW_UNATTRIBUTED
                  " has the CPUs' idle time and all tasks outside xstat's pid "
                  "namespace, which the kernel does not tell apart. Run xstat on the host to see them.");
    for (size_t ended = 0; ended <= period; ended++)
        memset(switches->rests[ended], 0, width * sizeof *switches->rests[ended]);
    const bool is_partial = whole_run && roster->has_forgotten;
    if (whole_run)
        roster_forget_exited(roster, may_still_run);
    else
        roster_trim(roster, may_still_run);
    vec_each (task, &roster->tasks)
        (*task)->is_settled = (*task)->has_exited;
    measurement->breakdown = is_partial ? NULL : breakdown;
    return true;
}

const struct divider divider_switches = {
    .open = switches_open,
    .close = switches_close,
    .begin = switches_begin,
    .collect = switches_collect,
    .update = switches_update,
    .fd = switches_fd,
    .take = switches_take,
};
