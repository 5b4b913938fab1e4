#include "engine/translate/runner/translate.h"

#include "engine/translate/runner/failure.h"
#include "engine/translate/runner/faults.h"
#include "engine/translate/runner/landings.h"
#include "engine/translate/runner/links.h"
#include "engine/translate/runner/lock.h"
#include "engine/translate/runner/rewrite.h"
#include "engine/translate/runner/sites.h"
#include "engine/translate/runner/watches.h"

enum { LONGEST_RUN = 16 };

// A translation that no thread may enter until the code that it runs on into has been written too.
struct unpublished {
    struct place *place;
    uint32_t body, return_landing; // 0 where the place keeps what it has
};

static uint32_t end_of_code(void)
{
    area_reserve(&cache_code, PAGE);
    return cache_offset(cache_code.next);
}

static enum sequel translate_block(struct place *place, const struct block *block)
{
    const enum exit hook = sites_hook_at(place->pc);
    place->has_hook = hook != EXIT_NONE;
    place->is_checked = block->is_checked;
    if (place->has_hook)
        emit_leave_at(&cache_code, hook, place->pc);
    pages_add_member(block->page, place);
    if (block->next_page)
        pages_add_member(block->next_page, place);
    return rewrite_block(block);
}

static void publish(const struct unpublished *it)
{
    if (it->body)
        STORE(it->place->body, it->body);
    if (!it->return_landing)
        return;
    landings_drop_for_return(it->place);
    STORE(it->place->return_landing, it->return_landing);
    landings_offer_for_return(it->place->pc, it->return_landing);
}

// What follows a call is translated with it, since it nearly always runs, and belongs right behind it.
static void translate_run(struct place *place, struct block *block)
{
    struct unpublished run[LONGEST_RUN];
    run[0] = (struct unpublished){.place = place};
    size_t count = 1;
    for (;;) {
        run[count - 1].body = end_of_code();
        const enum sequel sequel = translate_block(place, block);
        if (sequel == SEQUEL_NONE || (sequel == SEQUEL_LANDING && watches_have(block->end)))
            break;
        place = cache_place(block->end);
        run[count++] = (struct unpublished){
            .place = place,
            .return_landing = sequel == SEQUEL_LANDING ? landings_emit_for_return(place->pc) : 0};
        if (place->body || count == LONGEST_RUN || !block_lives_with(block, place->pc) ||
            !block_read(place->pc, block) || !block->count || block->is_checked) {
            links_emit(LINK_JUMP, 0, place->pc, false);
            break;
        }
    }
    while (count)
        publish(&run[--count]);
}

// The place's entry for that way, if it has one apart from its body.
static uint32_t *entry_for(struct place *place, enum way way, const struct link *link)
{
    if (way == WAY_JUMP)
        return &place->jump_landing;
    if (way == WAY_RETURN && !watches_have(place->pc))
        return &place->return_landing;
    return link && link->kind == LINK_CALL ? &place->call_entry : NULL;
}

static uint32_t emit_entry(uint64_t pc, enum way way)
{
    const uint32_t start = end_of_code();
    if (way == WAY_JUMP)
        return landings_emit_for_jump(pc);
    if (way == WAY_RETURN)
        return landings_emit_for_return(pc);
    emit_move_stack(&cache_code, sizeof(uint64_t));
    return start;
}

static void refuse(struct thread *thread, const struct block *block, bool was_fetched)
{
    if (!was_fetched)
        faults_raise_fetch(thread, block->end, block->page && block->end == block->span.pc);
    else if (block->refusal == KIND_INVALID)
        faults_raise_invalid(thread);
    else if (block->refusal == KIND_TOO_LONG)
        faults_raise_protection(thread);
    else if (block->refusal == KIND_USES_GS)
        failure_stop(FAULT_UNSUPPORTED, "used the GS segment", block->span.pc);
    else
        failure_stop(FAULT_UNSUPPORTED, "used an instruction that the engine does not know", block->span.pc);
}

static bool complete(struct thread *thread, struct place *place, enum way way, struct link *link)
{
    struct block block;
    const bool needs_body = !place->body;
    if (needs_body) {
        const bool was_fetched = block_read(place->pc, &block);
        if (!was_fetched || !block.count) {
            refuse(thread, &block, was_fetched);
            return false;
        }
    }
    uint32_t *entry = entry_for(place, way, link);
    const uint32_t new_entry = entry && !*entry ? emit_entry(place->pc, way) : 0;
    if (needs_body && link && !entry)
        links_try_to_fall_through(link);
    if (needs_body)
        translate_run(place, &block);
    else if (new_entry)
        links_emit(LINK_JUMP, 0, place->pc, false);
    if (new_entry)
        STORE(*entry, new_entry);
    if (link)
        links_complete(link);
    return true;
}

// 0 if the place lacks anything that the way needs.
static uint64_t enter(struct place *place, enum way way)
{
    const uint32_t body = LOAD(place->body), *entry = entry_for(place, way, NULL);
    const uint32_t landing = entry ? LOAD(*entry) : 0;
    if (!body || (entry && !landing))
        return 0;
    if (landing && way == WAY_JUMP)
        landings_offer_for_jump(place->pc, landing);
    else if (landing)
        landings_offer_for_return(place->pc, landing);
    return CACHE_AT + body + (way == WAY_PAST_HOOK && place->has_hook ? LEAVE_AT_BYTES : 0);
}

uint64_t translate_find(struct thread *thread, enum way way)
{
    struct place *place = way != WAY_LINK && cache_join(thread) ? cache_find(thread->registers.pc) : NULL;
    uint64_t address = place ? enter(place, way) : 0;
    if (address)
        return address;
    const uint32_t generation = cache_generation();
    lock_take();
    cache_make_room();
    struct link *link =
        way == WAY_LINK && generation == cache_generation() ? links_of_exit(thread->exit) : NULL;
    place = cache_place(thread->registers.pc);
    if (complete(thread, place, way, link))
        address = enter(place, way);
    thread->in_cache = true;
    lock_release();
    return address;
}
