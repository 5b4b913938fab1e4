// Writes x86-64 instructions at the end of an area, in which the caller has reserved room. Unless a comment
// says so, none of them changes the flags.
#pragma once

#include "engine/translate/runner/allocators.h"
#include "engine/translate/runner/area.h"
#include "engine/translate/runner/thread.h"

// Why translated code was left. Higher numbers are links.
enum exit {
    EXIT_JUMP_MISSED = EXIT_NONE + 1, // no landing matched; see landings.h
    EXIT_RETURN_MISSED,

    // These give the pc of an instruction that has not run.
    EXIT_RECHECK,
    EXIT_HOOK_WINDOW,
    EXIT_HOOK_RESOLVER,
    EXIT_HOOK_LOADED,
    EXIT_HOOK_ALLOCATOR, // plus its shape
    EXIT_LAST_HOOK = EXIT_HOOK_ALLOCATOR + SHAPE_COUNT - 1,

    // These give the pc after an instruction that has been counted, and is for the runner to carry out.
    EXIT_SYSCALL,
    EXIT_CPUID,
    EXIT_XGETBV,
    EXIT_BREAKPOINT,
    EXIT_LONG_BREAKPOINT,
    EXIT_IRET,
    EXIT_STACK_LOADED,   // from a register
    EXIT_STACK_RESTORED, // from memory

    EXIT_FIRST_LINK,
};

enum { OPCODE_JUMP = 0xe9, OPCODE_CALL = 0xe8, CONDITION_NOT_EQUAL = 5, CONDITION_SIGN = 8 };

#define SLOT(field) ((uint32_t)offsetof(struct thread, field))

static inline void emit_bytes(struct area *code, const void *bytes, size_t size)
{
    uint8_t *at = code->next;
    memcpy(at, bytes, size);
    code->next = at + size;
}

#define EMIT(code, ...) emit_bytes(code, (const uint8_t[]){__VA_ARGS__}, sizeof(const uint8_t[]){__VA_ARGS__})

static inline void emit_32(struct area *code, uint64_t value)
{
    emit_bytes(code, &value, sizeof(uint32_t));
}

// The 32-bit distance that ends an instruction.
static inline void emit_distance(struct area *code, const void *target)
{
    emit_32(code, (uint64_t)target - ((uint64_t)code->next + sizeof(uint32_t)));
}

// Between a register and the slot of the thread at that offset.
void emit_save(struct area *code, enum reg reg, uint32_t slot);
void emit_restore(struct area *code, enum reg reg, uint32_t slot);

// Adds to the slot. The first changes the flags, the second the register.
void emit_add(struct area *code, uint32_t slot, int8_t amount);
void emit_add_through(struct area *code, enum reg reg, uint32_t slot, int8_t amount);

void emit_sum(struct area *code, enum reg reg, enum reg added); // both below RSP
void emit_constant(struct area *code, enum reg reg, uint64_t value);
void emit_move_stack(struct area *code, int32_t bytes);
void emit_jump(struct area *code, const void *target);
void emit_jump_if(struct area *code, uint8_t condition, const void *target);

// Leaves the cache with that reason, or link.
enum { LEAVE_BYTES = 17, LEAVE_AT_BYTES = LEAVE_BYTES + 24 };
void emit_leave(struct area *code, uint32_t exit);
void emit_leave_at(struct area *code, enum exit exit, uint64_t pc);
