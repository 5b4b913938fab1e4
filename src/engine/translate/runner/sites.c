#include "engine/translate/runner/sites.h"

#include "base/search.h"
#include "engine/translate/runner/allocations.h"
#include "engine/translate/runner/lock.h"
#include "engine/translate/runner/pages.h"
#include "engine/translate/runner/watches.h"

static struct area area = DATA_AREA(DATA_SITES); // sorted

static struct site *end_of_sites(void)
{
    return (struct site *)area.next;
}

static struct site *first_from(uint64_t address)
{
    struct site *sites = (struct site *)area.start;
    return sites + COUNT_BEFORE(i, (size_t)(end_of_sites() - sites), sites[i].address < address);
}

const struct site *sites_at(uint64_t address)
{
    const struct site *site = first_from(address);
    return site < end_of_sites() && site->address == address ? site : NULL;
}

const struct site *sites_next_at(const struct site *site)
{
    return site + 1 < end_of_sites() && site[1].address == site->address ? site + 1 : NULL;
}

uint64_t sites_next_after(uint64_t address)
{
    const struct site *site = first_from(address + 1);
    return site < end_of_sites() ? site->address : UINT64_MAX;
}

void sites_add(struct site site)
{
    for (const struct site *old = sites_at(site.address); old; old = sites_next_at(old))
        if (old->total == site.total && old->kind == site.kind)
            return;
    struct site *place = first_from(site.address);
    area_insert(&area, place, sizeof site);
    *place = site;
    pages_forget(site.address, site.address + 1);
}

void sites_remove(uint64_t start, uint64_t end)
{
    struct site *first = first_from(start);
    area_remove(&area, first, (size_t)(first_from(end) - first) * sizeof *first);
}

// The two ranges start at the same address, or do not overlap.
void sites_move(uint64_t start, uint64_t end, uint64_t new_start, uint64_t new_end)
{
    const uint64_t kept_end = MIN(end, start + (new_end - new_start));
    sites_remove(kept_end, end);
    if (start == new_start)
        return;
    sites_remove(new_start, new_end);
    for (struct site *old; (old = first_from(start)) < end_of_sites() && old->address < kept_end;) {
        struct site moved = *old;
        moved.address += new_start - start;
        area_remove(&area, old, sizeof *old);
        sites_add(moved);
    }
}

static enum allocator_shape shape_at(uint64_t address)
{
    for (const struct site *site = sites_at(address); site; site = sites_next_at(site))
        if (site->kind == SITE_ALLOCATOR)
            return site->shape;
    return SHAPE_COUNT;
}

enum exit sites_hook_at(uint64_t address)
{
    static const uint8_t hooks[] = {[SITE_WINDOW] = EXIT_HOOK_WINDOW,
                                    [SITE_RESOLVER] = EXIT_HOOK_RESOLVER,
                                    [SITE_LOADED] = EXIT_HOOK_LOADED,
                                    [SITE_ALLOCATOR] = EXIT_NONE};
    for (const struct site *site = sites_at(address); site; site = sites_next_at(site))
        if (hooks[site->kind])
            return hooks[site->kind];
    const enum allocator_shape shape = shape_at(address);
    return shape == SHAPE_COUNT ? EXIT_NONE : EXIT_HOOK_ALLOCATOR + shape;
}

void sites_enter_any_allocator(struct thread *thread)
{
    lock_take();
    const enum allocator_shape shape = shape_at(thread->registers.pc);
    lock_release();
    if (shape != SHAPE_COUNT)
        allocations_enter(thread, shape);
}

// Calls that lie no higher on the stack are over; a signal may also have made the hook run twice.
void sites_enter_resolver(struct thread *thread)
{
    const struct open_call call = watches_add_call(thread);
    while (thread->resolver_count && (thread->resolver_count == MOST_RESOLVERS ||
                                      thread->resolvers[thread->resolver_count - 1].frame <= call.frame))
        thread->resolver_count--;
    thread->resolvers[thread->resolver_count++] = call;
}

void sites_note_return(struct thread *thread)
{
    if (!thread->resolver_count)
        return;
    const struct open_call *call = &thread->resolvers[thread->resolver_count - 1];
    if (thread->registers.general[RSP] != call->frame + sizeof(uint64_t))
        return;
    thread->resolver_count--;
    lock_take();
    // Adding a site moves the others.
    for (size_t i = 0;; i++) {
        const struct site *site = first_from(call->function) + i;
        if (site >= end_of_sites() || site->address != call->function)
            break;
        if (site->kind == SITE_RESOLVER)
            sites_add((struct site){.address = thread->registers.general[RAX],
                                    .total = site->total,
                                    .kind = site->resolved_kind});
    }
    lock_release();
}
