#include "engine/translate/runner/area.h"

#include "engine/translate/runner/failure.h"

void area_map(uint64_t address, size_t size, int protection, int flags)
{
    const int64_t mapped =
        SYSTEM(mmap, address, size, protection, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED | flags, -1);
    if (protection & PROT_EXEC && (mapped == -EACCES || mapped == -EPERM))
        failure_stop(FAULT_NO_EXECUTABLE_MEMORY, "was denied executable memory", 0);
    if (mapped == -ENOMEM)
        failure_stop(FAULT_NO_ADDRESS_SPACE, "", 0);
    if (mapped != (int64_t)address)
        failure_stop(FAULT_INTERNAL, "could not map memory for the engine", address);
}

// Page faults are a large part of a short run. A small area is filled in batches, and a large one with huge
// pages.
void area_grow(struct area *area)
{
    const uint64_t mapped = (uint64_t)(area->mapped_end - area->start), end = (uint64_t)area->mapped_end;
    if (mapped >= area->limit)
        failure_stop(FAULT_INTERNAL, "filled one of the engine's tables", end);
    uint64_t size = HUGE_PAGE;
    if (mapped < HUGE_PAGE)
        size = MIN(MAX(round_down(mapped / 4, PAGE), 4 * PAGE), HUGE_PAGE - mapped);
    area_map(end, size, area->protection, size < HUGE_PAGE ? MAP_POPULATE : 0);
    if (size == HUGE_PAGE)
        SYSTEM(madvise, end, size, MADV_HUGEPAGE);
    area->mapped_end += size;
}

void area_insert(struct area *area, void *place, size_t size)
{
    const uint8_t *end = area_take(area, size);
    memmove((uint8_t *)place + size, place, (size_t)(end - (uint8_t *)place));
}

void area_remove(struct area *area, void *place, size_t size)
{
    area->next -= size;
    memmove(place, (uint8_t *)place + size, (size_t)(area->next - (uint8_t *)place));
}

void area_empty(struct area *area)
{
    SYSTEM(madvise, area->start, area->mapped_end - area->start, MADV_DONTNEED);
    area->next = area->start;
}

void area_give_back_room(const struct area *area)
{
    SYSTEM(munmap, area->mapped_end, area->start + area->limit - area->mapped_end);
}
