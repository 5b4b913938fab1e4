#include "engine/translate/runner/links.h"

#include "engine/translate/runner/threads.h"

enum { FETCH_BYTES = 16, BRANCH_BYTES = 5, PREFIX_IGNORED = 0x2e };

static struct area links = DATA_AREA(DATA_LINKS), stubs = CODE_AREA(STUBS_AT, POOL_AT);

struct link *links_of_exit(uint32_t exit)
{
    return (struct link *)links.start + (exit - EXIT_FIRST_LINK);
}

static uint32_t exit_of(const struct link *link)
{
    return (uint32_t)(link - (struct link *)links.start) + EXIT_FIRST_LINK;
}

static const uint8_t *stub_of(const struct link *link)
{
    return stubs.start + (size_t)(exit_of(link) - EXIT_FIRST_LINK) * LEAVE_BYTES;
}

static void patch(uint8_t *at, uint32_t value) // NOLINT(readability-non-const-parameter): the asm writes it
{
    __asm__ volatile("movl %1, %0" : "=m"(*(uint8_t(*)[4])at) : "r"(value) : "memory");
}

static void lead_to(const struct link *link, const uint8_t *target)
{
    patch(cache_address(link->distance), cache_offset(target) - link->distance - (uint32_t)sizeof(uint32_t));
}

static uint32_t destination_of(const struct link *link)
{
    const struct place *target = cache_place_numbered(link->place);
    return link->kind == LINK_CALL ? target->call_entry : target->body;
}

static void connect(struct link *link)
{
    struct place *target = cache_place_numbered(link->place);
    lead_to(link, cache_address(destination_of(link)));
    link->is_done = true;
    link->previous = target->last_link;
    target->last_link = exit_of(link);
}

// Prefixes move the branch's last five bytes into one fetch, and cost less than a nop.
static void emit_opcode(enum link_kind kind, uint8_t condition)
{
    const uint32_t start = cache_offset(cache_code.next) + (kind == LINK_CONDITIONAL);
    for (uint32_t at = start; at % FETCH_BYTES + BRANCH_BYTES > FETCH_BYTES; at++)
        EMIT(&cache_code, PREFIX_IGNORED);
    if (kind == LINK_CONDITIONAL)
        EMIT(&cache_code, 0x0f, 0x80 | condition);
    else
        EMIT(&cache_code, kind == LINK_CALL ? OPCODE_CALL : OPCODE_JUMP);
}

void links_emit(enum link_kind kind, uint8_t condition, uint64_t target, bool may_fall_through)
{
    const uint8_t *start = cache_code.next;
    emit_opcode(kind, condition);
    struct link *link = area_take(&links, sizeof *link);
    *link = (struct link){.distance = cache_offset(cache_code.next),
                          .place = cache_number_of(cache_place(target)),
                          .kind = (uint8_t)kind,
                          .length = (uint8_t)((size_t)(cache_code.next - start) + sizeof(uint32_t)),
                          .may_fall_through = may_fall_through};
    area_reserve(&stubs, LEAVE_BYTES);
    emit_leave(&stubs, exit_of(link));
    emit_distance(&cache_code, stub_of(link));
    if (destination_of(link))
        connect(link);
}

static bool ends_the_code(const struct link *link)
{
    return link < (struct link *)links.next && link->kind == LINK_JUMP &&
           link->distance + sizeof(uint32_t) == cache_offset(cache_code.next);
}

// "If C go to A, else to B" becomes "if not C go to B, else to A".
static void invert(struct link *conditional, struct link *jump)
{
    const uint32_t distance = conditional->distance;
    cache_address(distance)[-1] ^= 1;
    conditional->distance = jump->distance;
    conditional->kind = LINK_JUMP;
    conditional->length = jump->length;
    jump->distance = distance;
    jump->kind = LINK_CONDITIONAL;
    jump->may_fall_through = false;
    lead_to(jump, jump->is_done ? cache_address(destination_of(jump)) : stub_of(jump));
}

// Code can be taken back only while no other thread could be in it.
void links_try_to_fall_through(struct link *link)
{
    if (!link->may_fall_through || link->is_done || threads_are_several())
        return;
    if (link->kind == LINK_CONDITIONAL && ends_the_code(link + 1))
        invert(link, link + 1);
    if (!ends_the_code(link))
        return;
    cache_code.next -= link->length;
    link->is_done = true;
}

void links_complete(struct link *link)
{
    enum { FIVE_BYTE_NOP = 0x00441f0f }; // its last byte may be any
    if (link->is_done)
        return;
    if (link->kind != LINK_JUMP || !link->may_fall_through ||
        destination_of(link) != link->distance + sizeof(uint32_t)) {
        connect(link);
        return;
    }
    patch(cache_address(link->distance) - 1, FIVE_BYTE_NOP);
    link->is_done = true;
}

void links_undo(struct place *target)
{
    for (uint32_t exit = target->last_link; exit; exit = links_of_exit(exit)->previous) {
        struct link *link = links_of_exit(exit);
        lead_to(link, stub_of(link));
        link->is_done = link->may_fall_through = false;
    }
    target->last_link = 0;
}

bool links_are_nearly_full(void)
{
    return area_is_nearly_full(&stubs);
}

void links_give_back_room(void)
{
    area_give_back_room(&stubs);
}

void links_reset(void)
{
    area_empty(&links);
    area_empty(&stubs);
}
