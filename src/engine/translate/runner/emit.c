#include "engine/translate/runner/emit.h"

enum { PREFIX_GS = 0x65, REX_W = 0x48, REX_R = 4, REX_B = 1, SIB_FOLLOWS = 4, SIB_ABSOLUTE = 0x25 };

static void emit_on_slot(struct area *code, uint8_t opcode, enum reg reg, uint32_t slot)
{
    EMIT(code, PREFIX_GS, reg >= R8 ? REX_W | REX_R : REX_W, opcode, (uint8_t)(reg % 8 << 3 | SIB_FOLLOWS),
         SIB_ABSOLUTE);
    emit_32(code, slot);
}

void emit_save(struct area *code, enum reg reg, uint32_t slot)
{
    emit_on_slot(code, 0x89, reg, slot);
}

void emit_restore(struct area *code, enum reg reg, uint32_t slot)
{
    emit_on_slot(code, 0x8b, reg, slot);
}

void emit_add(struct area *code, uint32_t slot, int8_t amount)
{
    emit_on_slot(code, 0x83, RAX, slot); // the register's field selects `add`
    EMIT(code, (uint8_t)amount);
}

void emit_add_through(struct area *code, enum reg reg, uint32_t slot, int8_t amount)
{
    emit_restore(code, reg, slot);
    // lea reg, [reg + amount]
    EMIT(code, reg >= R8 ? REX_W | REX_R | REX_B : REX_W, 0x8d, (uint8_t)(0x40 | reg % 8 << 3 | reg % 8));
    if (reg % 8 == SIB_FOLLOWS)
        EMIT(code, 0x24);
    EMIT(code, (uint8_t)amount);
    emit_save(code, reg, slot);
}

void emit_sum(struct area *code, enum reg reg, enum reg added)
{
    EMIT(code, REX_W, 0x8d, (uint8_t)(reg << 3 | SIB_FOLLOWS),
         (uint8_t)(added << 3 | reg)); // lea reg, [reg + added]
}

void emit_constant(struct area *code, enum reg reg, uint64_t value)
{
    EMIT(code, reg >= R8 ? REX_W | REX_B : REX_W, (uint8_t)(0xb8 | reg % 8));
    emit_bytes(code, &value, sizeof value);
}

void emit_move_stack(struct area *code, int32_t bytes)
{
    if (bytes == (int8_t)bytes) {
        EMIT(code, REX_W, 0x8d, 0x64, 0x24, (uint8_t)bytes); // lea rsp, [rsp + bytes]
        return;
    }
    EMIT(code, REX_W, 0x8d, 0xa4, 0x24);
    emit_32(code, (uint32_t)bytes);
}

void emit_jump(struct area *code, const void *target)
{
    EMIT(code, OPCODE_JUMP);
    emit_distance(code, target);
}

void emit_jump_if(struct area *code, uint8_t condition, const void *target)
{
    EMIT(code, 0x0f, 0x80 | condition);
    emit_distance(code, target);
}

static void emit_store_32(struct area *code, uint32_t slot, uint64_t value)
{
    EMIT(code, PREFIX_GS, 0xc7, SIB_FOLLOWS, SIB_ABSOLUTE);
    emit_32(code, slot);
    emit_32(code, value);
}

// The cache starts with a jump to the runner, which is too far away for any other.
void emit_leave(struct area *code, uint32_t exit)
{
    emit_store_32(code, SLOT(exit), exit);
    emit_jump(code, pointer_to(CACHE_AT));
}

void emit_leave_at(struct area *code, enum exit exit, uint64_t pc)
{
    emit_store_32(code, SLOT(registers.pc), pc);
    emit_store_32(code, SLOT(registers.pc) + sizeof(uint32_t), pc >> 32);
    emit_leave(code, exit);
}
