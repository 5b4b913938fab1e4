#include "symbols/branches.h"

#include <string.h>

#if defined(__x86_64__)
#include <Zydis/Zydis.h>

#include "base/lazy.h"

static void add_branches(struct arena *arena, const uint8_t *code, const struct elf_symbol *function,
                         branch_vec *branches)
{
    const char *library = arena_printf(arena, "libZydis.so.%u.%u", ZYDIS_VERSION_MAJOR(ZYDIS_VERSION),
                                       ZYDIS_VERSION_MINOR(ZYDIS_VERSION));
    ZydisDecoder decoder;
    ZydisDecodedInstruction it;
    LAZY(library, ZydisDecoderInit)(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    for (size_t at = 0; at < function->size; at += it.length) {
        if (!ZYAN_SUCCESS(LAZY(library, ZydisDecoderDecodeInstruction)(&decoder, NULL, code + at,
                                                                       function->size - at, &it)))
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
