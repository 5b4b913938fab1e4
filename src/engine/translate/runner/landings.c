#include "engine/translate/runner/landings.h"

enum {
    SLOTS = 1 << 16,
    POP_BYTES = 5,        // of the instruction in front of a jump's landing, where a call enters
    JUMP_VERDICT_AT = 15, // where each kind of landing has the distance of its jrcxz
    RETURN_VERDICT_AT = 13,
    MADV_POPULATE_TO_WRITE = 23,
};

static _Alignas(PAGE) struct {
    uint64_t jumps[SLOTS], returns[SLOTS];
} tables;
static const uint8_t *jump_missed, *return_missed;

void landings_start(void)
{
    emit_move_stack(&cache_code, sizeof(uint64_t));
    jump_missed = cache_code.next;
    emit_leave(&cache_code, EXIT_JUMP_MISSED);
    return_missed = cache_code.next;
    emit_leave(&cache_code, EXIT_RETURN_MISSED);
    SYSTEM(madvise, &tables, sizeof tables, MADV_POPULATE_TO_WRITE);
    for (size_t i = 0; i < SLOTS; i++) {
        tables.jumps[i] = (uint64_t)jump_missed;
        tables.returns[i] = (uint64_t)return_missed;
    }
}

// Functions are aligned, so the low bits alone would crowd them.
static void emit_jump_slot(void)
{
    EMIT(&cache_code, 0xb9, 0, 0, 0, 0);                   // mov ecx, 0
    EMIT(&cache_code, 0xf2, 0x41, 0x0f, 0x38, 0xf1, 0xcb); // crc32 ecx, r11d
    EMIT(&cache_code, 0x0f, 0xb7, 0xc9);                   // movzx ecx, cx
}

void landings_offer_for_jump(uint64_t pc, uint32_t landing)
{
    STORE(tables.jumps[__builtin_ia32_crc32si(0, (uint32_t)pc) % SLOTS], CACHE_AT + landing);
}

void landings_emit_jump(void)
{
    emit_jump_slot();
    EMIT(&cache_code, 0xff, 0x24, 0xcd); // jmp [jumps + rcx * 8]
    emit_32(&cache_code, (uint64_t)tables.jumps);
}

void landings_emit_call(void)
{
    emit_jump_slot();
    EMIT(&cache_code, 0x48, 0x8b, 0x0c, 0xcd); // mov rcx, [jumps + rcx * 8]
    emit_32(&cache_code, (uint64_t)tables.jumps);
    EMIT(&cache_code, 0x48, 0x8d, 0x49, (uint8_t)-POP_BYTES); // lea rcx, [rcx - POP_BYTES]
}

static void emit_verdict(const uint8_t *missed)
{
    EMIT(&cache_code, 0xe3, 5); // jrcxz over the jump
    emit_jump(&cache_code, missed);
}

uint32_t landings_emit_for_jump(uint64_t pc)
{
    emit_move_stack(&cache_code, sizeof(uint64_t));
    const uint32_t landing = cache_offset(cache_code.next);
    emit_constant(&cache_code, RCX, -pc);
    EMIT(&cache_code, 0x4a, 0x8d, 0x0c, 0x19); // lea rcx, [rcx + r11]
    emit_verdict(jump_missed);
    emit_restore(&cache_code, RCX, SLOT(saved_rcx));
    emit_restore(&cache_code, R11, SLOT(saved_r11));
    return landing;
}

void landings_offer_for_return(uint64_t pc, uint32_t landing)
{
    STORE(tables.returns[pc % SLOTS], CACHE_AT + landing);
}

void landings_emit_return_slot(void)
{
    EMIT(&cache_code, 0x0f, 0xb7, 0x0c, 0x24); // movzx ecx, word [rsp]
}

void landings_emit_return(void)
{
    EMIT(&cache_code, 0xff, 0x34, 0xcd); // push [returns + rcx * 8]
    emit_32(&cache_code, (uint64_t)tables.returns);
    EMIT(&cache_code, 0xc3); // ret
}

// The starting value with which the CRC of an address is 0: that for which the CRC of its low half is its
// high half.
static uint32_t seed_for(uint64_t pc)
{
    const uint32_t polynomial = 0x82f63b78; // CRC-32C's, reflected
    static uint32_t high, undone;           // nearly all code shares its high half
    if (high != pc >> 32) {
        undone = high = (uint32_t)(pc >> 32);
        for (int bit = 0; bit < 32; bit++)
            undone = undone >> 31 ? (undone ^ polynomial) << 1 | 1 : undone << 1;
    }
    return undone ^ (uint32_t)pc;
}

// A CRC needs only one register, and is exact here: two addresses in one slot differ in bits 16 to 47 only,
// and a 32-bit CRC tells apart any two values whose differences lie within 32 bits.
uint32_t landings_emit_for_return(uint64_t pc)
{
    const uint32_t landing = cache_offset(cache_code.next);
    EMIT(&cache_code, 0xb9); // mov ecx, seed
    emit_32(&cache_code, seed_for(pc));
    EMIT(&cache_code, 0xf2, 0x48, 0x0f, 0x38, 0xf1, 0x0c, 0x24); // crc32 rcx, qword [rsp]
    emit_verdict(return_missed);
    EMIT(&cache_code, 0x59); // pop rcx
    emit_restore(&cache_code, RCX, SLOT(saved_rcx));
    return landing;
}

// A thread may yet put the landing in its table, so the landing itself is made to match nothing.
static void disable(uint32_t landing, uint32_t verdict_at)
{
    if (landing)
        STORE(*cache_address(landing + verdict_at), 0);
}

void landings_drop_for_return(struct place *place)
{
    disable(place->return_landing, RETURN_VERDICT_AT);
    STORE(place->return_landing, 0);
}

void landings_drop(struct place *place)
{
    disable(place->jump_landing, JUMP_VERDICT_AT);
    STORE(place->jump_landing, 0);
    landings_drop_for_return(place);
}
