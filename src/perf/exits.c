#include "perf/exits.h"

#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "perf/ring.h"

// The largest ring holds some 4,000 exits. The least that a user may lock is kernel.perf_event_mlock_kb.
enum { RING_BYTES_MAX = 256 << 10, LOCKED_BYTES_MIN = 256 << 10, LOCKED_BYTES_MAX = 8 << 20 };

struct ring {
    struct perf_event_mmap_page *page;
    const struct opened *counter;
};

struct exits {
    struct arena *arena;
    VEC(struct ring) rings;
    int_vec fds;
    size_t mapped_bytes;
    bool may_swap;
    exit_report_vec reports;
};

struct read_record {
    struct perf_event_header header;
    pid_t process, id;
    union {
        struct {
            uint64_t members, enabled, running, value;
        } leader;
        struct reading member;
    };
};

static size_t lockable_bytes(void)
{
    struct rlimit limit = {0};
    getrlimit(RLIMIT_MEMLOCK, &limit);
    return geteuid() == 0 ? LOCKED_BYTES_MAX : LOCKED_BYTES_MIN + MIN(limit.rlim_cur, LOCKED_BYTES_MAX) / 2;
}

// With its first page, which holds no records.
static size_t bytes_of_each(size_t rings)
{
    const size_t page = (size_t)getpagesize(), room = lockable_bytes() / MAX(rings, 1);
    size_t data = MAX(RING_BYTES_MAX, page);
    while (data > page && page + data > room)
        data /= 2;
    return page + data;
}

bool exits_have_room(size_t rings)
{
    return rings * bytes_of_each(rings) <= lockable_bytes();
}

static int keep_open(struct exits *exits, const union kernel_attr *attr, const struct opening *opening)
{
    const int fd = kernel_open(attr, opening);
    if (fd >= 0)
        vec_push(exits->arena, &exits->fds, fd);
    return fd;
}

// An inherited counter cannot be mapped, but it can write to the ring of another on the same task. That one
// is never started. Since no child gets it, it also keeps the kernel from swapping the originals into a
// child; before Linux 6.2, only those of its own kind.
static void add_ring(struct exits *exits, const struct opened *counter)
{
    const struct opening opening = {.place = counter->place, .cgroup_fd = NO_FD, .group_fd = NO_FD};
    const bool is_core = counter->is_core && counter->leads;
    union kernel_attr attr = kernel_attr_from(is_core ? counter->attr : &kernel_dummy, &opening);
    attr.fields.enable_on_exec = false;
    kernel_attr_use_clock(&attr);
    const int fd = keep_open(exits, &attr, &opening);
    struct perf_event_mmap_page *page = fd < 0 ? NULL : sys_perf_map(fd, exits->mapped_bytes);
    if (!page)
        return;
    vec_push(exits->arena, &exits->rings, {page, counter});
    sys_perf_ioctl(counter->fd, PERF_EVENT_IOC_SET_OUTPUT, (uintptr_t)fd);
}

// The kernel never swaps the counters of a task that has an inherited event whose samples would read them.
static bool forbid_swaps(struct exits *exits, pid_t task)
{
    const struct opening opening = {
        .place = {task, ANY_CPU}, .cgroup_fd = NO_FD, .group_fd = NO_FD, .inherit = true};
    struct attr dummy = kernel_dummy;
    dummy.stays_with_task = true;
    union kernel_attr attr = kernel_attr_from(&dummy, &opening);
    attr.fields.enable_on_exec = false;
    return keep_open(exits, &attr, &opening) >= 0;
}

struct exits *exits_open(struct arena *arena, const opened_vec *counters)
{
    struct exits *exits = arena_new(arena, struct exits);
    *exits = (struct exits){.arena = arena, .mapped_bytes = bytes_of_each(counters->count)};
    struct map tasks = {0};
    vec_each (counter, counters) {
        add_ring(exits, counter);
        if ((counter->is_core || counter->attr->stays_with_task) &&
            map_add(arena, &tasks, &counter->place.task, sizeof counter->place.task))
            exits->may_swap |= !forbid_swaps(exits, counter->place.task);
    }
    return exits;
}

void exits_close(struct exits *exits)
{
    if (!exits)
        return;
    vec_each (ring, &exits->rings)
        munmap(ring->page, exits->mapped_bytes);
    kernel_close_all(exits->fds.items, exits->fds.count, false);
}

static struct reading reading_in(const struct read_record *record, bool leads)
{
    if (!leads)
        return record->member;
    return (struct reading){record->leader.value, record->leader.enabled, record->leader.running};
}

// A loss needs no mark: the task is left with fewer reports than there are counters.
static void read_ring(struct exits *exits, const struct ring *ring)
{
    uint64_t position = ring->page->data_tail;
    for (const uint64_t head = ring_head(ring->page); position < head;) {
        struct read_record record = {0};
        if (ring_next(ring->page, &position, &record, sizeof record).type != PERF_RECORD_READ)
            continue;
        uint64_t time = 0;
        ring_copy(ring->page, position - sizeof time, &time, sizeof time);
        vec_push(exits->arena, &exits->reports,
                 {record.process, record.id, time, ring->counter, reading_in(&record, ring->counter->leads)});
    }
    ring_release(ring->page, position);
}

const exit_report_vec *exits_read(struct exits *exits)
{
    exits->reports.count = 0;
    vec_each (ring, &exits->rings)
        read_ring(exits, ring);
    return &exits->reports;
}

bool exits_are_reported(void)
{
    const struct opening opening = {.place = {OWN_TASK, ANY_CPU},
                                    .cgroup_fd = NO_FD,
                                    .group_fd = NO_FD,
                                    .inherit = true,
                                    .reports_exits = true};
    struct opened probe = {
        .place = opening.place, .fd = kernel_open_counter(&kernel_dummy, &opening), .leads = true};
    if (probe.fd < 0)
        return false;
    struct arena scratch = {0};
    struct exits exits = {.arena = &scratch, .mapped_bytes = 2 * (size_t)getpagesize()};
    add_ring(&exits, &probe);
    const pid_t child = fork();
    if (child == 0)
        _exit(0);
    if (child > 0)
        waitpid(child, NULL, 0);
    const bool is_reported = exits_read(&exits)->count > 0;
    sys_perf_close(probe.fd);
    exits_close(&exits);
    arena_free(&scratch);
    return is_reported;
}

bool exits_may_mix_counters(const struct exits *exits)
{
    return exits->may_swap;
}
