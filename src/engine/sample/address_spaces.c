#include "engine/sample/address_spaces.h"

#include <errno.h>
#include <signal.h>

enum { UNTIDY_BYTES = 128 << 10 };

struct address_space *address_spaces_get(struct address_spaces *spaces, pid_t pid, bool *is_new)
{
    const size_t index = map_intern(&spaces->arena, &spaces->index, &pid, sizeof pid, spaces->all.count);
    *is_new = index == spaces->all.count;
    if (*is_new)
        vec_push(&spaces->arena, &spaces->all, {.pid = pid});
    return &spaces->all.items[index];
}

void address_spaces_map(struct address_spaces *spaces, struct address_space *space, struct region region)
{
    region.older = space->newest;
    space->newest = arena_copy(&spaces->arena, &region, 1, sizeof region);
}

// A compiler of code at run time maps the same range again and again, and only the newest can be found.
static const struct region *copy_regions(struct arena *arena, const struct region *region)
{
    struct arena scratch = {0};
    struct map ranges = {0};
    const struct region *newest = NULL, **link = &newest;
    for (; region; region = region->older) {
        const uint64_t range[] = {region->start, region->end};
        if (!map_add(&scratch, &ranges, range, sizeof range))
            continue;
        struct region *copy = arena_copy(arena, region, 1, sizeof *region);
        *link = copy;
        link = &copy->older;
    }
    *link = NULL;
    arena_free(&scratch);
    return newest;
}

static void drop_ended(struct address_spaces *spaces)
{
    struct address_spaces kept = {0};
    bool is_new = false;
    vec_each (space, &spaces->all) {
        if (space->has_ended)
            continue;
        const struct region *newest = copy_regions(&kept.arena, space->newest);
        *address_spaces_get(&kept, space->pid, &is_new) =
            (struct address_space){.pid = space->pid, .started_ns = space->started_ns, .newest = newest};
    }
    kept.tidy_bytes = kept.arena.size;
    address_spaces_free(spaces);
    *spaces = kept;
}

// The kernel is asked, because records of exits may be lost, and a process may outlive its first thread.
bool address_spaces_has_ended(pid_t pid)
{
    return pid > 0 && kill(pid, 0) < 0 && errno == ESRCH;
}

void address_spaces_tidy(struct address_spaces *spaces)
{
    if (spaces->drains_left) {
        if (--spaces->drains_left == 0)
            drop_ended(spaces);
        return;
    }
    if (spaces->arena.size < 2 * spaces->tidy_bytes + UNTIDY_BYTES)
        return;
    vec_each (space, &spaces->all)
        space->has_ended = address_spaces_has_ended(space->pid);
    spaces->drains_left = DRAINS_TO_FLUSH;
}

void address_spaces_free(struct address_spaces *spaces)
{
    arena_free(&spaces->arena);
    *spaces = (struct address_spaces){0};
}
