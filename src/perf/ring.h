// Reading the ring buffer of a perf event.
#pragma once

#include <string.h>
#include <sys/param.h>

#include "perf/syscalls.h"

static inline uint64_t ring_head(const struct perf_event_mmap_page *page)
{
    return __atomic_load_n(&page->data_head, __ATOMIC_ACQUIRE);
}

static inline void ring_copy(const struct perf_event_mmap_page *page, uint64_t position, void *to,
                             size_t size)
{
    const char *data = (const char *)page + page->data_offset;
    const size_t start = position % page->data_size, before_wrap = MIN(size, page->data_size - start);
    memcpy(to, data + start, before_wrap);
    memcpy((char *)to + before_wrap, data, size - before_wrap);
}

// Copies as much of the record at `*position` as there is room for, and moves past it. Returns its header.
static inline struct perf_event_header ring_next(const struct perf_event_mmap_page *page, uint64_t *position,
                                                 void *to, size_t room)
{
    struct perf_event_header header;
    ring_copy(page, *position, &header, sizeof header);
    ring_copy(page, *position, to, MIN(header.size, room));
    *position += MAX(header.size, sizeof header);
    return header;
}

// Lets the kernel write over all that lies before `position`.
static inline void ring_release(struct perf_event_mmap_page *page, uint64_t position)
{
    __atomic_store_n(&page->data_tail, position, __ATOMIC_RELEASE);
}
