#include "engine/translate/runner/pages.h"

#include "engine/translate/runner/failure.h"
#include "engine/translate/runner/lock.h"
#include "engine/translate/runner/regions.h"

// A guard and the fault that ends it cost as much as some thousands of checks.
enum { FIRST_WAIT = 4000, MOST_STRIKES = 12, BUCKETS = 2048 };

enum { ALL_ACCESS = PROT_READ | PROT_WRITE | PROT_EXEC };

struct member {
    uint32_t place, previous; // members are numbered from 1
};

static struct area pages = DATA_AREA(DATA_PAGES), members = DATA_AREA(DATA_MEMBERS);
static struct page *buckets[BUCKETS];
static size_t guarded_count;
static uint64_t lowest_guarded = UINT64_MAX, highest_guarded; // ever

static struct page *look_up(uint64_t address)
{
    struct page *page = buckets[address / PAGE % BUCKETS];
    while (page && page->address != address)
        page = page->next;
    return page;
}

struct page *pages_find(uint64_t address)
{
    address = round_down(address, PAGE);
    struct page *page = look_up(address);
    if (page && page->is_known)
        return page;
    const struct region *region = regions_find(address);
    if (!region || !region->protection)
        return NULL;
    if (!page) {
        struct page **bucket = &buckets[address / PAGE % BUCKETS];
        page = area_take(&pages, sizeof *page);
        *page = (struct page){.address = address, .next = *bucket};
        *bucket = page;
    }
    page->is_known = true;
    page->is_trusted = !region->is_volatile && !(region->protection & PROT_WRITE);
    page->can_be_guarded = !region->is_volatile && !page->is_trusted;
    page->checks_to_wait = FIRST_WAIT << page->strikes;
    return page;
}

void pages_add_member(struct page *page, struct place *place)
{
    struct member *member = area_take(&members, sizeof *member);
    *member = (struct member){cache_number_of(place), page->last_member};
    page->last_member = (uint32_t)(area_used(&members) / sizeof *member);
}

static void drop_translations(struct page *page)
{
    for (uint32_t number = page->last_member; number;) {
        const struct member *member = (const struct member *)members.start + number - 1;
        cache_drop(cache_place_numbered(member->place));
        number = member->previous;
    }
    page->last_member = 0;
}

static void forget(struct page *page)
{
    drop_translations(page);
    page->is_known = false;
    if (!page->is_guarded)
        return;
    if (SYSTEM(mprotect, page->address, PAGE, ALL_ACCESS) < 0)
        failure_stop(FAULT_INTERNAL, "could not be given back the right to write its code", page->address);
    page->is_guarded = false;
    STORE(guarded_count, guarded_count - 1);
}

// Guarding splits a mapping, and the kernel limits their number.
static void guard(struct page *page)
{
    enum { MOST_GUARDED = 8192 };
    page->checks_to_wait = INT32_MAX;
    STORE(lowest_guarded, MIN(lowest_guarded, page->address));
    STORE(highest_guarded, MAX(highest_guarded, page->address));
    if (guarded_count >= MOST_GUARDED || SYSTEM(mprotect, page->address, PAGE, PROT_READ | PROT_EXEC) < 0)
        return;
    STORE(guarded_count, guarded_count + 1);
    page->is_guarded = page->is_trusted = true;
    drop_translations(page);
}

void pages_recheck(uint64_t pc)
{
    struct page *page = pages_find(pc);
    if (page && page->can_be_guarded && !page->is_guarded && LOAD(page->checks_to_wait) < 0)
        guard(page);
    struct place *place = cache_find(pc);
    if (place && place->is_checked)
        cache_drop(place);
}

static void lift_guard(struct page *page)
{
    if (!page->is_guarded)
        return;
    if (page->strikes < MOST_STRIKES)
        page->strikes++;
    forget(page);
}

static void for_each_page(uint64_t start, uint64_t end, void (*action)(struct page *))
{
    start = round_down(start, PAGE);
    if ((end - start) / PAGE > area_used(&pages) / sizeof(struct page)) {
        for (struct page *page = (struct page *)pages.start; page < (struct page *)pages.next; page++)
            if (page->address >= start && page->address < end)
                action(page);
        return;
    }
    for (uint64_t address = start; address < end; address += PAGE) {
        struct page *page = look_up(address);
        if (page)
            action(page);
    }
}

void pages_forget(uint64_t start, uint64_t end)
{
    for (const struct region *region = regions_from(start); region && region->start < end;
         region = regions_from(region->end))
        if (region->protection)
            for_each_page(MAX(start, region->start), MIN(end, region->end), forget);
}

void pages_reset(void)
{
    for_each_page(0, UINT64_MAX, forget);
    area_empty(&members);
}

bool pages_any_guarded(void)
{
    return LOAD(guarded_count) != 0;
}

bool pages_allow_writing(uint64_t start, uint64_t size)
{
    const uint64_t end = start + MIN(size, UINT64_MAX - start);
    if (!pages_any_guarded() || end <= LOAD(lowest_guarded) || start >= LOAD(highest_guarded) + PAGE)
        return false;
    lock_take();
    const size_t before = guarded_count;
    for_each_page(start, end, lift_guard);
    const bool lifted = guarded_count != before;
    lock_release();
    return lifted;
}

// Another thread may have lifted the guard since the fault, so it is the program's own protection that tells.
bool pages_explain_fault(uint64_t address)
{
    lock_take();
    const struct region *region = regions_find(address);
    const bool is_explained = region && region->protection & PROT_WRITE && !region->is_volatile;
    for_each_page(address, address + 1, lift_guard);
    lock_release();
    return is_explained;
}
