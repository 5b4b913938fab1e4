#include "engine/translate/runner/cache.h"

#include <sys/resource.h>

#include "engine/translate/runner/entry.h"
#include "engine/translate/runner/landings.h"
#include "engine/translate/runner/links.h"
#include "engine/translate/runner/marks.h"
#include "engine/translate/runner/pages.h"
#include "engine/translate/runner/threads.h"

// Neighbours in the program are neighbours in the buckets, so a small program touches few pages of them.
enum { BUCKETS = 1 << 20, BYTES_PER_BUCKET = 16 };

#define BUCKETS_AT (DATA(DATA_PLACES) + GIB / 2)

struct area cache_code = CODE_AREA(CACHE_AT, STUBS_AT), cache_pool = CODE_AREA(POOL_AT, CACHE_END);

static struct area places = AREA(DATA(DATA_PLACES), GIB / 2, PROT_READ | PROT_WRITE);
static size_t dropped_count;
static uint32_t generation;
static bool is_being_emptied;

static void emit_first_code(void)
{
    area_reserve(&cache_code, PAGE);
    const uint64_t way_out = (uint64_t)entry_leave_cache;
    EMIT(&cache_code, 0xff, 0x25, 2, 0, 0, 0, 0,
         0); // jmp [rip + 2], aligned, since a program may have that checked
    emit_bytes(&cache_code, &way_out, sizeof way_out);
    landings_start();
}

// Some JITs take whatever /proc/self/maps shows as free near the program, so all of the cache's room is
// mapped, unless that would count against a limit.
void cache_start(void)
{
    struct rlimit limit = {0};
    SYSTEM(getrlimit, RLIMIT_AS, &limit);
    if (limit.rlim_cur == RLIM_INFINITY)
        area_map(CACHE_AT, CACHE_END - CACHE_AT, PROT_NONE, MAP_NORESERVE);
    area_map(BUCKETS_AT, BUCKETS * sizeof(uint32_t), PROT_READ | PROT_WRITE, 0);
    SYSTEM(madvise, BUCKETS_AT, BUCKETS * sizeof(uint32_t), MADV_NOHUGEPAGE);
    emit_first_code();
}

void cache_give_back_room(void)
{
    area_give_back_room(&cache_code);
    area_give_back_room(&cache_pool);
    links_give_back_room();
}

// The thread announces itself before it looks, and cache_make_room does so before it looks at the threads.
bool cache_join(struct thread *thread)
{
    if (!thread->in_cache)
        __atomic_store_n(&thread->in_cache, true, __ATOMIC_SEQ_CST);
    return !__atomic_load_n(&is_being_emptied, __ATOMIC_SEQ_CST);
}

static uint32_t *bucket_of(uint64_t pc)
{
    return (uint32_t *)pointer_to(BUCKETS_AT) + pc / BYTES_PER_BUCKET % BUCKETS;
}

struct place *cache_find(uint64_t pc)
{
    for (uint32_t number = LOAD(*bucket_of(pc)); number; number = cache_place_numbered(number)->next)
        if (cache_place_numbered(number)->pc == pc)
            return cache_place_numbered(number);
    return NULL;
}

struct place *cache_place(uint64_t pc)
{
    struct place *place = cache_find(pc);
    if (place)
        return place;
    place = area_take(&places, sizeof *place);
    *place = (struct place){.pc = pc, .next = *bucket_of(pc)};
    STORE(*bucket_of(pc), cache_number_of(place));
    return place;
}

void cache_drop(struct place *place)
{
    dropped_count += place->body != 0;
    STORE(place->body, 0);
    place->call_entry = place->call = 0;
    landings_drop(place);
    links_undo(place);
}

static bool is_time_to_empty(void)
{
    enum { DEAD_WORTH_IT = 200000 };
    if (dropped_count > DEAD_WORTH_IT && dropped_count > marks_block_count() / 2)
        return true;
    return area_is_nearly_full(&cache_code) || area_is_nearly_full(&cache_pool) || links_are_nearly_full();
}

// With every way into every translation gone, each thread leaves at its next branch.
void cache_make_room(void)
{
    if (!is_time_to_empty())
        return;
    __atomic_store_n(&is_being_emptied, true, __ATOMIC_SEQ_CST);
    for (struct place *place = (struct place *)places.start; place < (struct place *)places.next; place++)
        cache_drop(place);
    while (threads_any_in_cache())
        SYSTEM(sched_yield);
    pages_reset();
    links_reset();
    marks_reset();
    area_empty(&cache_code);
    area_empty(&cache_pool);
    area_empty(&places);
    area_map(BUCKETS_AT, BUCKETS * sizeof(uint32_t), PROT_READ | PROT_WRITE, 0);
    emit_first_code();
    dropped_count = 0;
    generation++;
    STORE(is_being_emptied, false);
}

uint32_t cache_generation(void)
{
    return generation;
}
