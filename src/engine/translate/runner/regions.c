#include "engine/translate/runner/regions.h"

#include "base/search.h"
#include "engine/translate/runner/area.h"

static struct area area = DATA_AREA(DATA_REGIONS);    // sorted
static uint64_t searched_to = MAPS_END, largest_hole; // of those above it

static struct region *first_region(void)
{
    return (struct region *)area.start;
}

static struct region *end_of_regions(void)
{
    return (struct region *)area.next;
}

static struct region *first_ending_after(uint64_t address)
{
    struct region *regions = first_region();
    return regions + COUNT_BEFORE(i, (size_t)(end_of_regions() - regions), regions[i].end <= address);
}

const struct region *regions_from(uint64_t address)
{
    const struct region *region = first_ending_after(address);
    return region < end_of_regions() ? region : NULL;
}

const struct region *regions_find(uint64_t address)
{
    const struct region *region = regions_from(address);
    return region && region->start <= address ? region : NULL;
}

bool regions_are_free(uint64_t start, uint64_t end)
{
    const struct region *region = regions_from(start);
    return !region || region->start >= end;
}

// A search for more than the largest hole that the last one passed goes on from where that ended.
uint64_t regions_find_room(uint64_t size, uint64_t alignment)
{
    if (size <= largest_hole)
        searched_to = MAPS_END, largest_hole = 0;
    const struct region *above = first_ending_after(searched_to);
    if (above < end_of_regions())
        searched_to = MIN(above->start, MAPS_END);
    while (searched_to >= MAPS_START && searched_to - MAPS_START >= size) {
        const uint64_t start = round_down(searched_to - size, alignment);
        if (above == first_region() || above[-1].end <= start)
            return start;
        above--;
        largest_hole = MAX(largest_hole, searched_to - MIN(above->end, searched_to));
        searched_to = above->start;
    }
    return 0;
}

// Returns the first region at or after the address, having cut any that lay across it.
static struct region *split_at(uint64_t address)
{
    struct region *region = first_ending_after(address);
    if (region == end_of_regions() || region->start >= address)
        return region;
    area_insert(&area, region, sizeof *region);
    region[0].end = region[1].start = address;
    region[1].offset += address - region[0].start;
    return region + 1;
}

static bool continues(const struct region *low, const struct region *high)
{
    return low->end == high->start && !low->is_segment && !high->is_segment &&
           low->protection == high->protection && low->is_volatile == high->is_volatile &&
           low->file == high->file && (!low->file || low->offset + (low->end - low->start) == high->offset);
}

// Joins what can be joined from the region before `region` to the one that starts at `end`.
static void join(struct region *region, uint64_t end)
{
    if (region == first_region())
        region++;
    while (region < end_of_regions() && region->start <= end) {
        if (continues(region - 1, region)) {
            region[-1].end = region->end;
            area_remove(&area, region, sizeof *region);
        } else {
            region++;
        }
    }
}

void regions_remove(uint64_t start, uint64_t end)
{
    if (start == end || regions_are_free(start, end))
        return;
    struct region *first = first_ending_after(start);
    if (first->start < start && first->end <= end) // the usual cases move no other region
        first++->end = start;
    else if (first->start < start)
        first = split_at(start);
    struct region *last = first_ending_after(end);
    if (last < end_of_regions() && last->start < end) {
        last->offset += end - last->start;
        last->start = end;
    }
    if (last > first)
        area_remove(&area, first, (size_t)(last - first) * sizeof *first);
    const uint64_t hole_start = first > first_region() ? first[-1].end : 0;
    const uint64_t hole_end = first < end_of_regions() ? MIN(first->start, MAPS_END) : MAPS_END;
    if (hole_start > searched_to && hole_start < hole_end)
        largest_hole = MAX(largest_hole, hole_end - hole_start);
}

static uint8_t protection_that_matters(int protection)
{
    return protection & PROT_EXEC ? (uint8_t)(protection & (PROT_READ | PROT_WRITE | PROT_EXEC)) : 0;
}

void regions_add(struct region region)
{
    regions_remove(region.start, region.end);
    region.protection = protection_that_matters(region.protection);
    struct region *place = first_ending_after(region.start);
    if (place < end_of_regions() && continues(&region, place))
        region.end = place->end;
    else
        area_insert(&area, place, sizeof region);
    *place = region;
    join(place, region.end);
}

void regions_protect(uint64_t start, uint64_t end, int protection)
{
    struct region *first = split_at(start);
    for (struct region *region = split_at(end); region > first;)
        (--region)->protection = protection_that_matters(protection);
    join(first, end);
}
