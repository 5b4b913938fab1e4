// An area is memory at a fixed address that is filled from its start and mapped as it fills. What is in it
// never moves, so other threads may read it without a lock.
#pragma once

#include <sys/mman.h>

#include "engine/translate/runner/layout.h"

struct area {
    uint8_t *start, *next, *mapped_end;
    uint64_t limit; // in bytes
    int protection;
};

// NOLINTBEGIN(performance-no-int-to-ptr): an initialiser cannot call pointer_to
#define AREA(address, limit, protection)                                                                     \
    {                                                                                                        \
        (uint8_t *)(address), (uint8_t *)(address), (uint8_t *)(address), limit, protection                  \
    }
#define DATA_AREA(place) AREA(DATA(place), GIB, PROT_READ | PROT_WRITE)
#define CODE_AREA(address, end) AREA(address, (end) - (address), PROT_READ | PROT_WRITE | PROT_EXEC)
// NOLINTEND(performance-no-int-to-ptr)

void area_grow(struct area *area);

static inline size_t area_used(const struct area *area)
{
    return (size_t)(area->next - area->start);
}

// Makes sure that `size` more bytes can be written.
static inline void area_reserve(struct area *area, size_t size)
{
    while (size > (size_t)(area->mapped_end - area->next))
        area_grow(area);
}

static inline void *area_take(struct area *area, size_t size)
{
    area_reserve(area, size);
    area->next += size;
    return area->next - size;
}

// Opens a gap of `size` bytes at `place`, or closes one.
void area_insert(struct area *area, void *place, size_t size);
void area_remove(struct area *area, void *place, size_t size);

static inline bool area_is_nearly_full(const struct area *area)
{
    return area_used(area) + 4 * MIB > area->limit;
}

void area_empty(struct area *area);

// Unmaps whatever holds the room that it has not grown into.
void area_give_back_room(const struct area *area);

// Maps private memory at an address that the layout keeps for it, or stops the process.
void area_map(uint64_t address, size_t size, int protection, int flags);
