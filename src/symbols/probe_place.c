#include "symbols/probe_place.h"

#include <string.h>

#include "base/text.h"
#include "symbols/branches.h"
#include "symbols/symtab.h"
#include "symbols/x86.h"

// All false for one that cannot be read.
struct instruction {
    size_t length;
    bool is_safe;
    bool is_emulated;  // so a hit costs one trap, and not a second for a single step
    bool runs_on;      // the next one always follows
    bool jumps_unseen; // through a register or a table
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

static struct instruction instruction_at(const struct elf_file *file, uint64_t address)
{
    ZydisDecodedInstruction it;
    const uint8_t *code = NULL;
    size_t size = ZYDIS_MAX_INSTRUCTION_LENGTH;
    while (size && !(code = elf_file_code(file, address, size)))
        size--;
    if (!code || !x86_decode(code, size, &it))
        return (struct instruction){0};
    const ZydisInstructionCategory kind = it.meta.category;
    const bool is_jump = kind == ZYDIS_CATEGORY_COND_BR || kind == ZYDIS_CATEGORY_UNCOND_BR;
    const bool is_direct = it.raw.imm[0].is_relative;
    const bool traps = kind == ZYDIS_CATEGORY_SYSCALL || kind == ZYDIS_CATEGORY_INTERRUPT ||
                       it.mnemonic == ZYDIS_MNEMONIC_UD2 || it.attributes & ZYDIS_ATTRIB_IS_PRIVILEGED;
    return (struct instruction){
        .length = it.length,
        .is_safe = !is_mishandled(&it),
        .is_emulated =
            (is_jump && is_direct) || (it.mnemonic == ZYDIS_MNEMONIC_PUSH && it.opcode >> 3 == 0x50 >> 3),
        .runs_on = it.meta.branch_type == ZYDIS_BRANCH_TYPE_NONE && !is_jump && !traps,
        .jumps_unseen = is_jump && !is_direct,
    };
}

#elif defined(__aarch64__)

static const uint8_t nop[] = {0x1f, 0x20, 0x03, 0xd5};

// Before Linux 6.12 the kernel emulated the load of a literal by reading the address as its own.
static struct instruction instruction_at(const struct elf_file *file, uint64_t address)
{
    enum { LOAD_LITERAL_MASK = 0x3b000000, LOAD_LITERAL = 0x18000000 };
    uint32_t word = 0;
    const uint8_t *code = elf_file_code(file, address, sizeof word);
    if (!code)
        return (struct instruction){0};
    memcpy(&word, code, sizeof word);
    const bool is_load = (word & LOAD_LITERAL_MASK) == LOAD_LITERAL;
    return (struct instruction){.length = sizeof word, .is_safe = !is_load, .runs_on = is_load};
}

#else

// POWER's. A function there has two entries, and its symbol names only one.
static const uint8_t nop[] = {0x00, 0x00, 0x00, 0x60};

static struct instruction instruction_at(const struct elf_file *file, uint64_t address)
{
    (void)file, (void)address;
    return (struct instruction){0};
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
    return text_starts_with(symbol->name, site->linker_name) &&
           symbol->name[strlen(site->linker_name)] == '.';
}

// The first address after the site's that is branched to; else the function's end.
static uint64_t next_label(struct symtab *symtab, const struct symbol_site *site)
{
    uint64_t label = site->address + site->size;
    vec_each (symbol, &symtab->symbols) {
        if (!may_jump_into(symbol, site))
            continue;
        const branch_vec branches = branches_in(&symtab->scratch, symtab->file, symbol);
        vec_each (branch, &branches)
            if (branch->to > site->address && branch->to < label)
                label = branch->to;
    }
    return label;
}

// Whether every label of the function is known: it has no jump table, and never leaves for code that might
// jump back, as the nameless cold part of a stripped function does.
static bool is_closed(struct symtab *symtab, const struct symbol_site *site)
{
    const struct elf_symbol function = {.address = site->address, .size = site->size};
    const branch_vec branches = branches_in(&symtab->scratch, symtab->file, &function);
    vec_each (branch, &branches)
        if (branch->kind != BRANCH_CALL && branch->to - site->address >= site->size)
            return false;
    for (uint64_t at = 0; at < site->size;) {
        const struct instruction it = instruction_at(symtab->file, site->address + at);
        if (!it.length || it.jumps_unseen)
            return false;
        at += it.length;
    }
    return true;
}

// Up to the first branch or label, each instruction runs once for each arrival. Of those it takes the first
// that is safe, or where no label can be hidden, the first that is cheap too. 0 if there is none.
static uint64_t best_address(struct symtab *symtab, const struct symbol_site *site)
{
    struct instruction it = instruction_at(symtab->file, site->address);
    uint64_t best = it.is_safe ? site->address : 0;
    if (site->is_reentry || !it.runs_on || (best && (it.is_emulated || !is_closed(symtab, site))))
        return best;
    const bool seeks_cheap = best || is_closed(symtab, site);
    const uint64_t end = next_label(symtab, site);
    for (uint64_t address = site->address + it.length; it.runs_on && address < end; address += it.length) {
        it = instruction_at(symtab->file, address);
        if (it.is_safe && (it.is_emulated || !seeks_cheap))
            return address;
        if (it.is_safe && !best)
            best = address;
    }
    return best;
}

bool probe_place_choose(struct machine *machine, const struct symbol_site *site, uint64_t *position,
                        struct error *error)
{
    struct symtab symtab;
    if (!symtab_open(&symtab, machine, site->path, true))
        return fail(error, "%s is not an ELF file that can be read", site->path);
    const uint64_t address = best_address(&symtab, site);
    *position = address ? elf_file_offset_of(symtab.file, address) : 0;
    symtab_close(&symtab);
    if (*position)
        return true;
    error_set(error, "%.200s has no instruction at its start that is known to be safe to probe", site->name);
    return remedy(error, "count a function that calls it; probes need 64-bit code of x86 or Arm");
}
