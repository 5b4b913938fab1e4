#include "perf/census.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/clock.h"
#include "perf/kernel.h"
#include "perf/ring.h"

// Room for some 80 programs on each CPU. A mapping's record, the longest, holds a path.
enum { RING_BYTES = 32 << 10, LARGE_RING_BYTES = 256 << 10, RECORD_BYTES_MAX = PATH_MAX + 96 };

struct ring {
    int fd;
    struct perf_event_mmap_page *page;
};

struct subscriber {
    census_listener *listener;
    void *context;
};

struct census {
    struct arena arena;
    VEC(struct ring) rings;
    int_vec fds;
    size_t page_bytes, ring_bytes;
    enum census_kind kind;
    int epoll;
    VEC(struct census_record) batch;
    struct arena mappings;             // the batch's, whole
    VEC(struct census_record) loading; // execs that have mapped no code yet
    uint64_t lost_until;               // records from before this time may be missing
    size_t alive;
    struct census_findings findings;
    VEC(struct subscriber) subscribers;
};

// The kernel maps an inherited event's buffer only if it is bound to one CPU. An unbound one can be
// redirected to another's buffer, but that takes one writer at a time: tasks on two CPUs soon lose records
// without a sign.
static int open_event(const struct census *census, struct place place, bool inherit)
{
    const struct opening opening = {
        .place = place, .cgroup_fd = NO_FD, .group_fd = NO_FD, .inherit = inherit};
    union kernel_attr attr = kernel_attr_from(&kernel_dummy, &opening);
    struct perf_event_attr *fields = &attr.fields;
    fields->disabled = fields->enable_on_exec = false;
    fields->task = fields->comm = fields->comm_exec = fields->mmap = true;
    fields->mmap2 = census->kind == CENSUS_FILES;
    fields->sample_id_all = fields->watermark = true;
    fields->sample_type = PERF_SAMPLE_TIME;
    kernel_attr_use_clock(&attr);
    fields->wakeup_watermark = census->kind >= CENSUS_PROMPT ? 1 : (uint32_t)(census->ring_bytes / 4);
    return kernel_open(&attr, &opening);
}

// All tasks share one ring on each CPU.
static bool add_ring(struct census *census, int cpu, const int_vec *tasks, bool inherit)
{
    struct ring ring = {.fd = NO_FD};
    vec_each (task, tasks) {
        const int fd = open_event(census, (struct place){*task, cpu}, inherit);
        if (fd == -ESRCH)
            continue;
        if (fd < 0)
            return false;
        vec_push(&census->arena, &census->fds, fd);
        if (ring.page) {
            if (sys_perf_ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, (uintptr_t)ring.fd) < 0)
                return false;
            continue;
        }
        ring = (struct ring){fd, sys_perf_map(fd, census->page_bytes + census->ring_bytes)};
        if (!ring.page)
            return false;
        vec_push(&census->arena, &census->rings, ring);
    }
    return ring.page != NULL;
}

struct census *census_open(const cpuset *cpus, const int_vec *tasks, bool inherit, enum census_kind kind)
{
    struct arena arena = {0};
    struct census *census = arena_new(&arena, struct census);
    const size_t page_bytes = (size_t)getpagesize();
    const size_t ring_bytes = kind == CENSUS_SMALL ? RING_BYTES : LARGE_RING_BYTES;
    *census = (struct census){.arena = arena,
                              .page_bytes = page_bytes,
                              .ring_bytes = MAX(ring_bytes, page_bytes),
                              .kind = kind,
                              .epoll = NO_FD};
    size_t done = 0;
    while (done < cpus->count && add_ring(census, cpus->items[done], tasks, inherit))
        done++;
    if (done && done == cpus->count)
        return census;
    census_close(census);
    return NULL;
}

void census_close(struct census *census)
{
    if (!census)
        return;
    vec_each (ring, &census->rings)
        munmap(ring->page, census->page_bytes + census->ring_bytes);
    kernel_close_all(census->fds.items, census->fds.count, false);
    if (census->epoll >= 0)
        close(census->epoll);
    struct arena arena = census->arena;
    arena_free(&arena);
}

void census_begin(struct census *census)
{
    census->loading.count = census->findings.escaped.count = census->alive = 0;
    census->findings = (struct census_findings){.is_complete = true, .escaped = census->findings.escaped};
}

void census_listen(struct census *census, census_listener *listener, void *context)
{
    vec_push(&census->arena, &census->subscribers, {listener, context});
}

static void tell(const struct census *census, const struct census_record *record)
{
    vec_each (subscriber, &census->subscribers)
        subscriber->listener(subscriber->context, record);
}

// If this fails, the buffers fill up, and the findings say so.
void census_watch(struct census *census)
{
    if (census->epoll >= 0)
        return;
    census->epoll = epoll_create1(EPOLL_CLOEXEC);
    vec_each (ring, &census->rings)
        epoll_ctl(census->epoll, EPOLL_CTL_ADD, ring->fd, &(struct epoll_event){.events = EPOLLIN | EPOLLET});
}

int census_fd(const struct census *census)
{
    return census->epoll;
}

static struct census_record record_at(const struct perf_event_mmap_page *page, uint64_t position)
{
    struct census_record record = {0};
    ring_copy(page, position, &record.header, sizeof record.header);
    ring_copy(page, position, &record, MIN(record.header.size, offsetof(struct census_record, time)));
    ring_copy(page, position + record.header.size - sizeof record.time, &record.time, sizeof record.time);
    return record;
}

// The time of the newest record in any ring. A task's earlier records are all there by now, on whichever CPU.
static uint64_t newest_time(const struct census *census)
{
    uint64_t newest = 0;
    vec_each (ring, &census->rings) {
        const uint64_t head = ring_head(ring->page);
        uint64_t time = 0;
        if (head != ring->page->data_tail)
            ring_copy(ring->page, head - sizeof time, &time, sizeof time);
        newest = MAX(newest, time);
    }
    return newest;
}

// An exec whose mappings were lost would look like an escape, so only later ones are judged.
static void note_loss(struct census *census)
{
    census->findings.is_complete = false;
    census->loading.count = 0;
    census->lost_until = (uint64_t)clock_now_ns();
    tell(census, &(struct census_record){.header.type = PERF_RECORD_LOST});
}

static void read_ring(struct census *census, struct perf_event_mmap_page *page, uint64_t until)
{
    const uint64_t head = ring_head(page), first = page->data_tail;
    uint64_t tail = first;
    while (tail < head) {
        struct census_record record = record_at(page, tail);
        if (record.time > until)
            break;
        if (record.header.type == PERF_RECORD_MMAP2) {
            void *whole = arena_alloc(&census->mappings, 1, record.header.size);
            ring_copy(page, tail, whole, record.header.size);
            record.whole = whole;
        }
        vec_push(&census->arena, &census->batch, record);
        tail += MAX(record.header.size, sizeof record.header);
    }
    ring_release(page, tail);
    // The kernel reports a loss only with the next record that fits, and there may be none.
    if (ring_head(page) - first + RECORD_BYTES_MAX > page->data_size)
        note_loss(census);
}

// Takes the process off the list of those that are loading a program. False if it was not on it.
static bool end_loading(struct census *census, pid_t pid, struct census_record *exec)
{
    vec_each (loading, &census->loading) {
        if (loading->image.pid != pid)
            continue;
        *exec = *loading;
        *loading = census->loading.items[--census->loading.count];
        return true;
    }
    return false;
}

// An exec names the task, then drops its events if the program is privileged, and only then maps the program.
// The drop is recorded as an exit, so an exit that follows an exec with no mapping between is none.
static void note_exit(struct census *census, struct census_record *record)
{
    const pid_t pid = record->task.pid;
    struct census_findings *findings = &census->findings;
    struct census_record exec;
    census->alive -= census->alive > 0;
    if (!end_loading(census, pid, &exec))
        return;
    record->is_escape = true;
    // A service may run such programs without end. This one stands for those that have gone.
    if (findings->escaped.count == findings->escaped.capacity)
        census_forget_gone(census);
    vec_push(&census->arena, &findings->escaped, pid);
    if (!*findings->program)
        memcpy(findings->program, exec.image.name, sizeof findings->program - 1);
}

static void note(struct census *census, struct census_record *record)
{
    struct census_record exec;
    switch (record->header.type) {
    case PERF_RECORD_FORK:
        census->alive += record->task.pid == record->task.tid;
        census->findings.has_births |= record->task.pid == record->task.tid;
        census->findings.most_processes = MAX(census->findings.most_processes, census->alive);
        break;
    case PERF_RECORD_COMM:
        if (record->header.misc & PERF_RECORD_MISC_COMM_EXEC && record->time > census->lost_until)
            vec_push(&census->arena, &census->loading, *record);
        break;
    case PERF_RECORD_MMAP:
        end_loading(census, record->image.pid, &exec);
        break;
    case PERF_RECORD_MMAP2:
        // An executable stack, which has no inode, is mapped before the program.
        record->is_program = record->mapping.inode && end_loading(census, record->mapping.pid, &exec);
        break;
    case PERF_RECORD_EXIT:
        if (record->task.pid == record->task.tid)
            note_exit(census, record);
        break;
    default:
        break;
    }
}

static int by_time(const void *left, const void *right)
{
    const struct census_record *a = left, *b = right;
    return ORDER(a->time, b->time);
}

const struct census_findings *census_update(struct census *census)
{
    struct epoll_event ready[64];
    if (census->epoll >= 0)
        epoll_wait(census->epoll, ready, LENGTH(ready), 0);
    const uint64_t until = newest_time(census);
    census->batch.count = 0;
    vec_each (ring, &census->rings)
        read_ring(census, ring->page, until);
    vec_sort(&census->batch, by_time);
    vec_each (record, &census->batch) {
        note(census, record);
        if (record->header.type != PERF_RECORD_LOST)
            tell(census, record);
    }
    arena_free(&census->mappings);
    return &census->findings;
}

void census_forget_gone(struct census *census)
{
    int_vec *escaped = &census->findings.escaped;
    size_t kept = 0;
    vec_each (pid, escaped)
        if (kill(*pid, 0) == 0 || errno != ESRCH)
            escaped->items[kept++] = *pid;
    escaped->count = kept;
}
