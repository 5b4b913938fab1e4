// Tells what translation needs to know of an instruction. Zydis does the decoding. Its answer depends only on
// the bytes before any displacement and immediate, and programs use few of those, so answers are remembered.
#pragma once

#include "engine/translate/runner/thread.h"

enum { LONGEST_INSTRUCTION = 15 };

enum instruction_kind {
    KIND_PLAIN, // it is copied; all others end their block

    KIND_JUMP,
    KIND_JUMP_IF,
    KIND_LOOP, // loop and jrcxz, which have only a short form
    KIND_CALL,
    KIND_INDIRECT_JUMP,
    KIND_INDIRECT_CALL,
    KIND_RETURN,
    KIND_IRET,
    KIND_LAST_BRANCH = KIND_IRET,

    KIND_SYSCALL,
    KIND_CPUID,
    KIND_XGETBV,
    KIND_XBEGIN,
    KIND_BREAKPOINT,
    KIND_INTERRUPT,
    KIND_FAULT, // it is copied, but what follows it may not be code

    // These are not run or counted.
    KIND_INVALID,
    KIND_TOO_LONG,
    KIND_UNSUPPORTED,
    KIND_USES_GS,
    KIND_CUT_OFF, // it goes on past the bytes that were given
};

struct instruction {
    uint8_t length;
    uint8_t kind;
    uint8_t modrm_at; // 0 if it has none
    uint8_t immediate_size : 4;
    uint8_t condition : 4; // of KIND_JUMP_IF
    uint8_t overwritten;   // a register that it sets without reading it, and cannot fault; RSP for none
    uint8_t unused;        // a register that it does not use, and that its ModRM byte could name as a base

    bool is_rip_relative : 1;
    bool extends_index : 1; // REX.X or its like
    bool extends_base : 1;  // REX.B
    bool uses_fs : 1;
    bool has_short_address : 1;
    bool is_wide_lea : 1;
    bool sets_all_flags : 1; // and reads none
    bool only_sets_flags : 1;
    bool may_fault : 1; // known only if it sets all flags
    bool writes_memory : 1;
    bool restores_stack_pointer : 1; // loads it from memory
    bool loads_stack_pointer : 1;    // from anything but itself or the frame pointer
};

// Loads Zydis from the image.
void decode_start(int image_fd, bool has_fs_instructions);

// At least eight bytes must be readable, even if fewer are `available`.
struct instruction decode(const uint8_t *bytes, size_t available);
