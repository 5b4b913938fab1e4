#include "symbols/probe_place.h"

#include <string.h>

#include "base/text.h"
#include "symbols/branches.h"
#include "symbols/symtab.h"
#include "symbols/x86.h"

enum verdict {
    PROBE_HERE,
    PROBE_FURTHER, // not here, but the next instruction always follows
    PROBE_NOWHERE,
};

#if defined(__x86_64__)

static const uint8_t nop[] = {0x90};

// The kernel goes by the opcode's byte alone, so vzeroupper is a `ja` to it, vpor a `jmp`, and an exchange
// with r8 a `nop`. It refuses the prefixes below, and its single step shows in the flags that pushf saves.
static bool is_mishandled(const ZydisDecodedInstruction *it)
{
    static const uint8_t refused[] = {0xf0, 0x26, 0x2e, 0x36, 0x3e};
    for (size_t i = 0; i < it->raw.prefix_count; i++)
        if (memchr(refused, it->raw.prefixes[i].value, sizeof refused))
            return true;
    return it->encoding != ZYDIS_INSTRUCTION_ENCODING_LEGACY || it->mnemonic == ZYDIS_MNEMONIC_XCHG ||
           it->mnemonic == ZYDIS_MNEMONIC_PUSHFQ || it->meta.category == ZYDIS_CATEGORY_STRINGOP;
}

static enum verdict judge(const struct elf_file *file, uint64_t address, size_t *length)
{
    ZydisDecodedInstruction it;
    const uint8_t *code = NULL;
    size_t size = ZYDIS_MAX_INSTRUCTION_LENGTH;
    while (size && !(code = elf_file_code(file, address, size)))
        size--;
    if (!code || !x86_decode(code, size, &it))
        return PROBE_NOWHERE;
    *length = it.length;
    if (!is_mishandled(&it))
        return PROBE_HERE;
    return it.meta.branch_type == ZYDIS_BRANCH_TYPE_NONE ? PROBE_FURTHER : PROBE_NOWHERE;
}

#elif defined(__aarch64__)

static const uint8_t nop[] = {0x1f, 0x20, 0x03, 0xd5};

// Before Linux 6.12 the kernel emulated the load of a literal by reading the address as its own.
static enum verdict judge(const struct elf_file *file, uint64_t address, size_t *length)
{
    enum { LOAD_LITERAL_MASK = 0x3b000000, LOAD_LITERAL = 0x18000000 };
    uint32_t word = 0;
    const uint8_t *code = elf_file_code(file, address, sizeof word);
    if (!code)
        return PROBE_NOWHERE;
    memcpy(&word, code, sizeof word);
    *length = sizeof word;
    return (word & LOAD_LITERAL_MASK) == LOAD_LITERAL ? PROBE_FURTHER : PROBE_HERE;
}

#else

// POWER's. A function there has two entries, and its symbol names only one.
static const uint8_t nop[] = {0x00, 0x00, 0x00, 0x60};

static enum verdict judge(const struct elf_file *file, uint64_t address, size_t *length)
{
    (void)file, (void)address;
    *length = 0;
    return PROBE_NOWHERE;
}

#endif

bool probe_place_is_nop(const struct elf_file *file, uint64_t address)
{
    const uint8_t *code = elf_file_code(file, address, sizeof nop);
    return code && memcmp(code, nop, sizeof nop) == 0;
}

// What may jump into a function: itself, its pieces such as f.cold, and in assembly its neighbours.
static bool may_jump_into(const struct elf_symbol *symbol, const struct symbol_site *site)
{
    enum { NEARBY = 4096 };
    if (!elf_symbol_is_code(symbol))
        return false;
    if (symbol->address < site->address + NEARBY && symbol->address + symbol->size + NEARBY > site->address)
        return true;
    return text_starts_with(symbol->name, site->linker_name) && symbol->name[strlen(site->linker_name)] == '.';
}

static bool is_branched_to(struct symtab *symtab, const struct symbol_site *site, uint64_t address)
{
    vec_each (symbol, &symtab->symbols) {
        if (!may_jump_into(symbol, site))
            continue;
        const branch_vec branches = branches_in(&symtab->scratch, symtab->file, symbol);
        vec_each (branch, &branches)
            if (branch->to == address)
                return true;
    }
    return false;
}

// 0 if there is none.
static uint64_t first_safe(struct symtab *symtab, const struct symbol_site *site)
{
    size_t length = 0;
    for (uint64_t address = site->address;;) {
        const enum verdict verdict = judge(symtab->file, address, &length);
        if (verdict != PROBE_FURTHER)
            return verdict == PROBE_HERE ? address : 0;
        address += length;
        if (address >= site->address + site->size || is_branched_to(symtab, site, address))
            return 0;
    }
}

bool probe_place_choose(struct machine *machine, const struct symbol_site *site, uint64_t *position,
                        struct error *error)
{
    struct symtab symtab;
    if (!symtab_open(&symtab, machine, site->path, true))
        return fail(error, "%s is not an ELF file that can be read", site->path);
    const uint64_t address = first_safe(&symtab, site);
    *position = address ? elf_file_offset_of(symtab.file, address) : 0;
    symtab_close(&symtab);
    if (*position)
        return true;
    error_set(error, "%.200s has no instruction at its start that is known to be safe to probe", site->name);
    return remedy(error, "count a function that calls it; probes need 64-bit code of x86 or Arm");
}
