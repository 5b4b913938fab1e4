#include "engine/sample/rings.h"

#include <assert.h>
#include <errno.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

#include "perf/ring.h"

static_assert((RING_PAGES & (RING_PAGES - 1)) == 0, "the kernel takes only a power of two of data pages");

enum { SAMPLE_BYTES_MAX = 128 }; // with the record of a loss before it

struct queued_record {
    struct record record;
    uint64_t sequence;
};

static size_t page_bytes(void)
{
    return (size_t)sysconf(_SC_PAGESIZE);
}

// The lock limit is in bytes, so larger pages mean fewer of them.
size_t rings_bytes(void)
{
    return MAX((size_t)RING_PAGES * 4096, page_bytes());
}

bool rings_add(struct rings *rings, int event_fd, struct error *error)
{
    if (!rings->all.count)
        rings->fd = epoll_create1(EPOLL_CLOEXEC);
    if (rings->fd < 0)
        return fail(error, "cannot wait for samples: %s", strerror(errno));
    struct perf_event_mmap_page *page = sys_perf_map(event_fd, page_bytes() + rings_bytes());
    if (!page) {
        error_set(error, "cannot map a buffer for samples: %s", strerror(errno));
        return remedy(error, "other profilers may have used up kernel.perf_event_mlock_kb and ulimit -l");
    }
    vec_push(rings->arena, &rings->all, {.page = page});
    // Edge-triggered, because an event whose task has exited stays readable for ever.
    struct epoll_event interest = {.events = EPOLLIN | EPOLLET};
    if (epoll_ctl(rings->fd, EPOLL_CTL_ADD, event_fd, &interest) < 0)
        return fail(error, "cannot wait for samples: %s", strerror(errno));
    return true;
}

static void read_ring(struct rings *rings, struct ring *ring)
{
    struct perf_event_mmap_page *page = ring->page;
    const uint64_t head = ring_head(page);
    unsigned char bytes[UINT16_MAX];
    for (uint64_t tail = page->data_tail; tail < head;) {
        struct record record;
        const struct perf_event_header header = ring_next(page, &tail, bytes, sizeof bytes);
        if (!record_parse(bytes, header.size, rings->sample_type, &record))
            continue;
        if (header.type == PERF_RECORD_LOST) {
            ring->was_full = false;
            rings->table->was_ever_full = true;
        }
        if (record.path)
            record.path = sample_table_keep_path(rings->table, &record);
        vec_push(rings->arena, &rings->queue, {record, rings->sequence++});
    }
    const uint64_t old_tail = page->data_tail;
    ring_release(page, head);
    // It may have filled while it was being read.
    const uint64_t used = ring_head(page) - old_tail;
    ring->was_full |= used + SAMPLE_BYTES_MAX > page->data_size;
    rings->table->was_ever_full |= ring->was_full;
}

static int by_time(const void *left, const void *right)
{
    const struct queued_record *a = left, *b = right;
    return a->record.time != b->record.time ? ORDER(a->record.time, b->record.time)
                                            : ORDER(a->sequence, b->sequence);
}

void rings_drain(struct rings *rings, bool is_last)
{
    struct epoll_event ready[64];
    epoll_wait(rings->fd, ready, LENGTH(ready), 0);
    vec_each (ring, &rings->all)
        read_ring(rings, ring);
    if (!rings->queue.count) {
        sample_table_tidy(rings->table);
        return;
    }
    vec_sort(&rings->queue, by_time);
    // Records up to the newest of the previous drain are safe to pass on: every ring has been read since, so
    // no older one can still arrive.
    const uint64_t safe = is_last ? UINT64_MAX : rings->newest_time;
    rings->newest_time = vec_last(&rings->queue)->record.time;
    size_t done = 0;
    for (; done < rings->queue.count && rings->queue.items[done].record.time <= safe; done++)
        sample_table_add(rings->table, &rings->queue.items[done].record);
    rings->queue.count -= done;
    memmove(rings->queue.items, rings->queue.items + done, rings->queue.count * sizeof *rings->queue.items);
    sample_table_tidy(rings->table);
}

bool rings_ended_full(const struct rings *rings)
{
    vec_each (ring, &rings->all)
        if (ring->was_full)
            return true;
    return false;
}

void rings_close(struct rings *rings)
{
    vec_each (ring, &rings->all)
        munmap(ring->page, page_bytes() + rings_bytes());
    if (rings->all.count)
        close(rings->fd);
}
