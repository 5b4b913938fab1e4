#include "symbols/branches.h"

#include <string.h>

#if defined(__x86_64__)
#include "symbols/x86.h"

static void add_branches(struct arena *arena, const uint8_t *code, const struct elf_symbol *function,
                         branch_vec *branches)
{
    ZydisDecodedInstruction it;
    for (size_t at = 0; at < function->size; at += it.length) {
        if (!x86_decode(code + at, function->size - at, &it))
            return;
        if (!it.raw.imm[0].is_relative)
            continue;
        struct branch branch = {function->address + at,
                                function->address + at + it.length + it.raw.imm[0].value.u,
                                BRANCH_CONDITIONAL};
        if (it.mnemonic == ZYDIS_MNEMONIC_JMP || it.mnemonic == ZYDIS_MNEMONIC_CALL)
            branch.kind = it.mnemonic == ZYDIS_MNEMONIC_JMP ? BRANCH_JUMP : BRANCH_CALL;
        vec_push(arena, branches, branch);
    }
}

#elif defined(__aarch64__)

static void add_branches(struct arena *arena, const uint8_t *code, const struct elf_symbol *function,
                         branch_vec *branches)
{
    // B, BL, B.cond, CBZ and CBNZ, TBZ and TBNZ, with the field that holds the distance in instructions.
    static const struct {
        uint32_t mask, value;
        unsigned lowest_bit, bits;
        enum branch_kind kind;
    } forms[] = {{0xfc000000, 0x14000000, 0, 26, BRANCH_JUMP},
                 {0xfc000000, 0x94000000, 0, 26, BRANCH_CALL},
                 {0xff000000, 0x54000000, 5, 19, BRANCH_CONDITIONAL},
                 {0x7e000000, 0x34000000, 5, 19, BRANCH_CONDITIONAL},
                 {0x7e000000, 0x36000000, 5, 14, BRANCH_CONDITIONAL}};
    uint32_t word = 0;
    for (size_t at = 0; at + sizeof word <= function->size; at += sizeof word) {
        memcpy(&word, code + at, sizeof word);
        for (size_t i = 0; i < LENGTH(forms); i++) {
            const unsigned above = 64 - forms[i].bits;
            const int64_t distance = (int64_t)((uint64_t)word >> forms[i].lowest_bit << above) >> above;
            const uint64_t from = function->address + at;
            if ((word & forms[i].mask) == forms[i].value)
                vec_push(arena, branches, {from, from + (uint64_t)distance * sizeof word, forms[i].kind});
        }
    }
}

#else

static void add_branches(struct arena *arena, const uint8_t *code, const struct elf_symbol *function,
                         branch_vec *branches)
{
    (void)arena, (void)code, (void)function, (void)branches;
}

#endif

branch_vec branches_in(struct arena *arena, const struct elf_file *file, const struct elf_symbol *function)
{
    branch_vec branches = {0};
    const uint8_t *code = elf_file_code(file, function->address, function->size);
    if (code)
        add_branches(arena, code, function, &branches);
    return branches;
}

// Hints, `bnd`, and the padding of relaxed calls: 0x66, 0x67 and REX.
static bool is_x86_prefix(uint8_t byte)
{
    return byte == 0x2e || byte == 0x3e || byte == 0xf2 || byte == 0x66 || byte == 0x67 || byte >> 4 == 4;
}

bool branches_x86_at(const struct elf_file *file, uint64_t address, struct branch *branch)
{
    static const struct {
        uint8_t mask, opcode, opcode_bytes, distance_bytes;
        enum branch_kind kind;
    } forms[] = {{0xf0, 0x70, 1, 1, BRANCH_CONDITIONAL}, {0xff, 0x0f, 2, 4, BRANCH_CONDITIONAL},
                 {0xff, 0xe8, 1, 4, BRANCH_CALL},        {0xff, 0xe9, 1, 4, BRANCH_JUMP},
                 {0xff, 0xeb, 1, 1, BRANCH_JUMP},        {0xfc, 0xe0, 1, 1, BRANCH_CONDITIONAL}};
    uint64_t at = address;
    const uint8_t *opcode = NULL;
    while ((opcode = elf_file_code(file, at, 1)) && is_x86_prefix(*opcode))
        at++;
    for (size_t i = 0; opcode && i < LENGTH(forms); i++) {
        if ((*opcode & forms[i].mask) != forms[i].opcode)
            continue;
        const uint8_t *bytes = elf_file_code(file, at + forms[i].opcode_bytes, forms[i].distance_bytes);
        if (!bytes)
            return false;
        int32_t distance = *bytes < 0x80 ? *bytes : *bytes - 0x100;
        if (forms[i].distance_bytes == sizeof distance)
            memcpy(&distance, bytes, sizeof distance);
        const uint64_t next = at + forms[i].opcode_bytes + forms[i].distance_bytes;
        *branch = (struct branch){address, next + (uint64_t)distance, forms[i].kind};
        return true;
    }
    return false;
}
