#include "symbols/outline.h"

#include <elf.h>
#include <string.h>

#include "base/map.h"
#include "base/text.h"

#define STUB_SUFFIX "@plt"

// A stub jumps through a slot that the loader fills.
struct stub {
    uint64_t slot; // 0 if the code is no stub
    size_t size;
};

enum { STUB_BYTES = 16, SHORT_STUB_BYTES = 8 };

// jmp *slot(%rip), perhaps after endbr64 and bnd. A short one is padded with a nop, and never bound lazily.
static struct stub x86_stub(const uint8_t *code, size_t left, uint64_t address)
{
    int32_t distance = 0;
    if (left < SHORT_STUB_BYTES)
        return (struct stub){.size = left};
    size_t at = left >= STUB_BYTES && memcmp(code, "\xf3\x0f\x1e\xfa", 4) == 0 ? 4 : 0;
    at += code[at] == 0xf2;
    if (memcmp(code + at, "\xff\x25", 2) != 0)
        return (struct stub){.size = STUB_BYTES};
    memcpy(&distance, code + at + 2, sizeof distance);
    const size_t end = at + 2 + sizeof distance;
    const bool is_short = end < SHORT_STUB_BYTES && (code[end] == 0x66 || code[end] == 0x90);
    return (struct stub){address + end + (uint64_t)distance, is_short ? SHORT_STUB_BYTES : STUB_BYTES};
}

// adrp x16, page; ldr x17, [x16, offset]; and two more.
static struct stub arm64_stub(const uint8_t *code, size_t left, uint64_t address)
{
    uint32_t words[2] = {0};
    if (left >= STUB_BYTES)
        memcpy(words, code, sizeof words);
    if ((words[0] & 0x9f00001f) != 0x90000010 || (words[1] & 0xffc003ff) != 0xf9400211)
        return (struct stub){.size = sizeof *words};
    const uint64_t pages = (words[0] >> 5 & 0x7ffff) << 2 | (words[0] >> 29 & 3), sign = 1 << 20;
    const uint64_t page = ((address >> 12) + (pages ^ sign) - sign) << 12;
    return (struct stub){page + (words[1] >> 10 & 0xfff) * sizeof(uint64_t), STUB_BYTES};
}

// The stubs have no names yet. `by_slot` leads to each.
static void find_stubs(struct symtab *symtab, const char *section, struct map *by_slot, code_range_vec *stubs)
{
    const struct linked_bytes code = elf_file_section(symtab->file, section);
    const unsigned machine = elf_file_machine(symtab->file);
    if (machine != EM_X86_64 && machine != EM_AARCH64)
        return;
    for (size_t at = 0; at < code.size;) {
        const struct stub stub = (machine == EM_X86_64 ? x86_stub : arm64_stub)(
            code.bytes + at, code.size - at, code.address + at);
        if (stub.slot &&
            map_intern(&symtab->scratch, by_slot, &stub.slot, sizeof stub.slot, stubs->count) == stubs->count)
            vec_push(&symtab->scratch, stubs, {.address = code.address + at, .size = stub.size});
        at += stub.size;
    }
}

static elf_symbol_vec exported_ifuncs(struct symtab *symtab)
{
    elf_symbol_vec ifuncs = {0};
    vec_each (symbol, &symtab->symbols)
        if (symbol->kind == SYMBOL_IFUNC && symbol->is_global)
            vec_push(&symtab->scratch, &ifuncs, *symbol);
    return ifuncs;
}

// A file reaches its own IFUNCs through slots that name only the resolver's address.
static const char *target_of(const struct elf_slot *slot, const elf_symbol_vec *ifuncs)
{
    if (slot->name)
        return slot->name;
    const struct elf_symbol *best = NULL;
    vec_each (ifunc, ifuncs)
        if (ifunc->address == slot->resolver && (!best || strspn(ifunc->name, "_") < strspn(best->name, "_")))
            best = ifunc;
    return best ? best->name : NULL;
}

static code_range_vec stubs_of(struct symtab *symtab)
{
    static const char sections[][12] = {".plt", ".plt.sec", ".plt.got", ".iplt"};
    code_range_vec stubs = {0};
    struct map by_slot = {0};
    for (size_t i = 0; i < LENGTH(sections); i++)
        find_stubs(symtab, sections[i], &by_slot, &stubs);
    if (!stubs.count)
        return stubs;
    const elf_symbol_vec ifuncs = exported_ifuncs(symtab);
    const elf_slot_vec slots = elf_file_slots(symtab->file, &symtab->scratch);
    vec_each (slot, &slots) {
        const size_t stub = map_find(&by_slot, &slot->address, sizeof slot->address);
        if (stub != NO_INDEX)
            stubs.items[stub].name = target_of(slot, &ifuncs);
    }
    return stubs;
}

static bool has_local_functions(const struct symtab *symtab)
{
    vec_each (symbol, &symtab->symbols)
        if (symbol->kind == SYMBOL_FUNCTION && !symbol->is_global && symbol->size)
            return true;
    return false;
}

// A large program's table takes milliseconds to read, and has nothing to add if no symbols were taken out.
code_range_vec outline_of(struct symtab *symtab)
{
    code_range_vec ranges = stubs_of(symtab);
    if (!has_local_functions(symtab))
        unwind_table_ranges(&symtab->scratch, elf_file_unwind_table(symtab->file),
                            elf_file_word_size(symtab->file), &ranges);
    return ranges;
}

// Being global, a stub wins over a range that starts with it.
struct elf_symbol outline_symbol(struct symtab *symtab, const struct code_range *range)
{
    struct arena *arena = &symtab->scratch;
    return (struct elf_symbol){.name = range->name ? arena_printf(arena, "%s" STUB_SUFFIX, range->name)
                                                   : arena_printf(arena, "0x%jx", (uintmax_t)range->address),
                               .address = range->address,
                               .size = range->size,
                               .is_global = range->name != NULL};
}

bool outline_names_stub(const char *name)
{
    return text_ends_with(name, STUB_SUFFIX);
}
