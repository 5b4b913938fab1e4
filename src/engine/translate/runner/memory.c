#include "engine/translate/runner/memory.h"

#include <fcntl.h>
#include <sys/shm.h>

#include "engine/translate/runner/allocators.h"
#include "engine/translate/runner/bindings.h"
#include "engine/translate/runner/descriptors.h"
#include "engine/translate/runner/failure.h"
#include "engine/translate/runner/lock.h"
#include "engine/translate/runner/pages.h"
#include "engine/translate/runner/shared.h"
#include "engine/translate/runner/sites.h"

#define USER_END UINT64_C(0x7ffffffff000)

static uint64_t heap_start, heap_end;

// A range that the kernel will refuse comes out empty.
static uint64_t end_of(uint64_t start, uint64_t size)
{
    return start % PAGE || start > USER_END || size > USER_END - start ? start : start + round_up(size, PAGE);
}

// For a call that is about to change the range.
static void give_up(uint64_t start, uint64_t end)
{
    if (start < end && layout_is_reserved(start, end))
        failure_stop(FAULT_UNSUPPORTED, "claimed addresses that the engine uses", start);
    pages_forget(start, end);
}

static void note_unmapped(uint64_t start, uint64_t end)
{
    regions_remove(start, end);
    sites_remove(start, end);
}

static uint64_t choose_address(uint64_t wish, uint64_t size)
{
    const uint64_t start = round_down(wish, PAGE), end = end_of(start, size);
    if (start && regions_are_free(start, end) && !layout_is_reserved(start, end))
        return wish;
    return regions_find_room(round_up(size, PAGE), size % HUGE_PAGE ? PAGE : HUGE_PAGE);
}

// A mere hint would not do: the kernel passes over one that leaves it no room to align a large mapping. It
// chooses after all if the place is taken by a mapping that the map lacks.
static int64_t map_anywhere(uint64_t wish, uint64_t size, int protection, int flags, int fd, uint64_t offset)
{
    const uint64_t address = round_down(choose_address(wish, size), PAGE);
    const int64_t result =
        address ? SYSTEM(mmap, address, size, protection, flags | MAP_FIXED_NOREPLACE, fd, offset) : -ENOMEM;
    return result >= 0 ? result : SYSTEM(mmap, 0, size, protection, flags, fd, offset);
}

// The runner must be able to read whatever can be run.
static int readable_if_code(int protection)
{
    return protection & PROT_EXEC ? protection | PROT_READ : protection;
}

static void note_mapped(struct region region, int fd)
{
    struct stat file = {0};
    const bool is_code = fd >= 0 && region.protection & PROT_EXEC && SYSTEM(fstat, fd, &file) == 0;
    if (is_code &&
        (SYSTEM(fcntl, fd, F_GETFL) & O_ACCMODE) == O_RDWR) // even a private mapping sees its writes
        region.is_volatile = true;
    if (is_code && orders->has_profile)
        region.file = shared_file(fd, &file);
    note_unmapped(region.start, region.end);
    regions_add(region);
    if (is_code) {
        bindings_add_sites(&region, fd, &file);
        allocators_add_sites(&region, fd, &file);
    }
}

// The kernel keeps others away from a stack that grows, and knows where MAP_32BIT means.
int64_t memory_map(uint64_t address, uint64_t size, int protection, int flags, int fd, uint64_t offset)
{
    lock_take();
    if (flags & MAP_FIXED)
        give_up(address, end_of(address, size));
    int64_t result = -EEXIST;
    if (!(flags & (MAP_FIXED | MAP_FIXED_NOREPLACE | MAP_32BIT | MAP_GROWSDOWN)))
        result = map_anywhere(address, size, readable_if_code(protection), flags, fd, offset);
    else if (!(flags & MAP_FIXED_NOREPLACE) || !layout_is_reserved(address, end_of(address, size)))
        result = SYSTEM(mmap, address, size, readable_if_code(protection), flags, fd, offset);
    if (result >= 0)
        note_mapped((struct region){.start = (uint64_t)result,
                                    .end = (uint64_t)result + round_up(size, PAGE),
                                    .offset = offset,
                                    .protection = (uint8_t)protection,
                                    .is_volatile = (flags & (MAP_SHARED | MAP_GROWSDOWN | MAP_HUGETLB)) != 0},
                    flags & MAP_ANONYMOUS ? -1 : fd);
    lock_release();
    return result;
}

int64_t memory_mmap(struct thread *thread, struct call *call)
{
    const uint64_t *it = call->arguments;
    const int fd = descriptors_are_own(thread->process, it[4]) ? -1 : (int)it[4];
    return memory_map(it[0], it[1], (int)it[2], (int)it[3], fd, it[5]);
}

static int64_t unmap(uint64_t start, uint64_t size)
{
    give_up(start, end_of(start, size));
    const int64_t result = SYSTEM(munmap, start, size);
    if (result == 0)
        note_unmapped(start, end_of(start, size));
    return result;
}

int64_t memory_munmap(struct thread *thread, struct call *call)
{
    (void)thread;
    lock_take();
    const int64_t result = unmap(call->arguments[0], call->arguments[1]);
    lock_release();
    return result;
}

// The kernel changes what lies before the first hole, even if it then fails.
static uint64_t first_hole(uint64_t start, uint64_t end)
{
    for (const struct region *region; start < end && (region = regions_find(start));)
        start = region->end;
    return MIN(start, end);
}

int64_t memory_mprotect(struct thread *thread, struct call *call)
{
    (void)thread;
    const uint64_t *it = call->arguments;
    const int protection = (int)it[2];
    uint64_t start = it[0], end = end_of(start, it[1]);
    lock_take();
    const struct region *first = regions_find(start);
    if (protection & PROT_GROWSDOWN && first)
        start = first->start;
    give_up(start, end);
    const int64_t result =
        system_call(call->number, it[0], it[1], (uint64_t)readable_if_code(protection), it[3], 0, 0);
    if (result == -ENOMEM && first_hole(start, end) < end)
        regions_protect(start, first_hole(start, end), protection);
    else if (result == 0)
        regions_protect(start, end, protection);
    lock_release();
    return result;
}

// Where the kernel would move a mapping to a random place, the new place is taken first.
static int64_t remap(uint64_t start, uint64_t old_size, uint64_t size, uint64_t flags, uint64_t wish)
{
    if (flags != MREMAP_MAYMOVE || !old_size)
        return SYSTEM(mremap, start, old_size, size, flags, wish);
    int64_t result = -ENOMEM;
    if (!layout_is_reserved(start, end_of(start, size)))
        result = SYSTEM(mremap, start, old_size, size, 0);
    if (result != -ENOMEM)
        return result;
    const int64_t room = map_anywhere(0, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (room < 0)
        return SYSTEM(mremap, start, old_size, size, flags);
    result = SYSTEM(mremap, start, old_size, size, flags | MREMAP_FIXED, room);
    if (result < 0)
        SYSTEM(munmap, room, size);
    return result;
}

int64_t memory_mremap(struct thread *thread, struct call *call)
{
    (void)thread;
    const uint64_t *it = call->arguments, start = it[0], end = end_of(start, it[1]);
    lock_take();
    give_up(start, end);
    if (it[3] & MREMAP_FIXED)
        give_up(it[4], end_of(it[4], it[2]));
    const struct region *old = regions_find(start);
    struct region moved = old ? *old : (struct region){.is_volatile = true};
    const int64_t result = remap(start, it[1], it[2], it[3], it[4]);
    if (result >= 0) {
        moved.offset += start - moved.start;
        moved.start = (uint64_t)result;
        moved.end = end_of(moved.start, it[2]);
        if (!(it[3] & MREMAP_DONTUNMAP))
            regions_remove(start, end);
        regions_add(moved);
        sites_move(start, end, moved.start, moved.end);
    }
    lock_release();
    return result;
}

// Some advice takes a page's contents away. Advice for the runner's memory is not taken.
int64_t memory_madvise(struct thread *thread, struct call *call)
{
    (void)thread;
    const uint64_t start = call->arguments[0], end = end_of(start, call->arguments[1]);
    if (start < end && layout_is_reserved(start, end))
        return -ENOMEM;
    lock_take();
    pages_forget(start, end);
    const int64_t result = SYSTEM(madvise, start, call->arguments[1], call->arguments[2]);
    lock_release();
    return result;
}

void memory_start_heap(uint64_t address)
{
    heap_start = heap_end = address;
}

static bool grow_heap(uint64_t start, uint64_t end)
{
    if (layout_is_reserved(start, end) || !regions_are_free(start, end) ||
        SYSTEM(mmap, start, end - start, PROT_READ | PROT_WRITE,
               MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1) != (int64_t)start)
        return false;
    regions_add((struct region){.start = start, .end = end});
    return true;
}

// The kernel's heap follows the runner, so the program's is made of mappings.
int64_t memory_brk(struct thread *thread, struct call *call)
{
    (void)thread;
    const uint64_t wanted = call->arguments[0];
    lock_take();
    const uint64_t old_end = round_up(heap_end, PAGE), new_end = round_up(wanted, PAGE);
    bool is_granted = wanted >= heap_start && wanted < USER_END;
    if (is_granted && new_end > old_end)
        is_granted = grow_heap(old_end, new_end);
    else if (is_granted && new_end < old_end)
        is_granted = unmap(new_end, old_end - new_end) == 0;
    if (is_granted)
        heap_end = wanted;
    const int64_t result = (int64_t)heap_end;
    lock_release();
    return result;
}

int64_t memory_shmat(struct thread *thread, struct call *call)
{
    (void)thread;
    const uint64_t *it = call->arguments;
    struct shmid_ds segment = {0};
    SYSTEM(shmctl, it[0], IPC_STAT, &segment);
    lock_take();
    if (it[1])
        give_up(round_down(it[1], PAGE), end_of(round_down(it[1], PAGE), segment.shm_segsz));
    int64_t result = SYSTEM(shmat, it[0], it[1] ? it[1] : choose_address(0, segment.shm_segsz), it[2]);
    if (result == -EINVAL && !it[1])
        result = SYSTEM(shmat, it[0], 0, it[2]);
    if (result >= 0)
        note_mapped((struct region){.start = (uint64_t)result,
                                    .end = end_of((uint64_t)result, MAX(segment.shm_segsz, PAGE)),
                                    .protection = it[2] & SHM_EXEC ? PROT_READ | PROT_EXEC : 0,
                                    .is_volatile = true,
                                    .is_segment = true},
                    -1);
    lock_release();
    return result;
}

int64_t memory_shmdt(struct thread *thread, struct call *call)
{
    (void)thread;
    const uint64_t start = call->arguments[0];
    lock_take();
    const int64_t result = SYSTEM(shmdt, start);
    const struct region *region = regions_find(start);
    if (result == 0 && region && region->is_segment) {
        const uint64_t end = region->end;
        pages_forget(start, end);
        note_unmapped(start, end);
    }
    lock_release();
    return result;
}
