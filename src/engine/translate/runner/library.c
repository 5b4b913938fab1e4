#include "engine/translate/runner/library.h"

#include "engine/translate/runner/failure.h"
#include "engine/translate/runner/layout.h"
#include "engine/translate/runner/loader.h"

#define BASE DATA(DATA_DECODER)

enum { TAG_PACKED_SIZE = 35, TAG_PACKED = 36, TAGS_KEPT }; // DT_RELRSZ and DT_RELR

static uint64_t tags[TAGS_KEPT];

static int64_t map_own(uint64_t address, uint64_t size, int protection, int flags, int fd, uint64_t offset)
{
    return SYSTEM(mmap, address, size, protection, flags, fd, offset);
}

static _Noreturn void missing_function(void)
{
    failure_stop(FAULT_INTERNAL, "made Zydis call a function that the engine lacks", 0);
}

// The checked forms only take one more argument.
static uint64_t import(const char *name)
{
    static const struct {
        const char *name;
        void *function;
    } functions[] = {{"memcpy", memmove}, {"__memcpy_chk", memmove}, {"memmove", memmove}, {"memcmp", memcmp},
#undef memset
                     {"memset", memset},  {"__memset_chk", memset},  {"strlen", strlen}};
    for (size_t i = 0; i < LENGTH(functions); i++)
        if (string_equal(name, functions[i].name))
            return (uint64_t)functions[i].function;
    return (uint64_t)missing_function;
}

static const Elf64_Sym *symbol_numbered(uint64_t number)
{
    return (const Elf64_Sym *)pointer_to(BASE + tags[DT_SYMTAB]) + number;
}

static const char *name_of(const Elf64_Sym *symbol)
{
    return pointer_to(BASE + tags[DT_STRTAB] + symbol->st_name);
}

static void relocate(uint64_t table, uint64_t size)
{
    const Elf64_Rela *first = pointer_to(BASE + table);
    for (const Elf64_Rela *it = first; it < first + size / sizeof *it; it++) {
        const Elf64_Sym *symbol = symbol_numbered(ELF64_R_SYM(it->r_info));
        const uint64_t type = ELF64_R_TYPE(it->r_info);
        uint64_t value = BASE;
        if (type == R_X86_64_64 || type == R_X86_64_GLOB_DAT || type == R_X86_64_JUMP_SLOT)
            value = symbol->st_shndx == SHN_UNDEF ? import(name_of(symbol)) : BASE + symbol->st_value;
        else if (type != R_X86_64_RELATIVE)
            failure_stop(FAULT_INTERNAL, "could not be run with this build of Zydis", 0);
        value += (uint64_t)it->r_addend;
        memcpy(pointer_to(BASE + it->r_offset), &value, sizeof value); // its tables are packed
    }
}

// An even entry is a word's address. An odd one has a bit for each of the 63 words that follow.
static void relocate_packed(uint64_t table, uint64_t size)
{
    const uint64_t *first = pointer_to(BASE + table);
    uint64_t *word = pointer_to(BASE);
    for (const uint64_t *it = first; it < first + size / sizeof *it; it++) {
        if (*it % 2 == 0) {
            word = pointer_to(BASE + *it);
            *word++ += BASE;
            continue;
        }
        for (unsigned bit = 1; bit < 64; bit++, word++)
            if (*it >> bit & 1)
                *word += BASE;
    }
}

void library_load(int fd, uint64_t file_at)
{
    struct elf elf;
    if (!loader_read(fd, file_at, &elf) || !formats_elf_segment(&elf, PT_DYNAMIC) ||
        !loader_map(fd, file_at, &elf, BASE, map_own))
        failure_stop(FAULT_INTERNAL, "could not be given the Zydis library", 0);
    for (const Elf64_Dyn *it = pointer_to(BASE + formats_elf_segment(&elf, PT_DYNAMIC)->p_vaddr); it->d_tag;
         it++)
        if ((uint64_t)it->d_tag < TAGS_KEPT)
            tags[it->d_tag] = it->d_un.d_val;
    relocate(tags[DT_RELA], tags[DT_RELASZ]);
    relocate(tags[DT_JMPREL], tags[DT_PLTRELSZ]);
    relocate_packed(tags[TAG_PACKED], tags[TAG_PACKED_SIZE]);
}

// xstat has checked that the library has the name, so the walk needs no end.
void *library_find(const char *name)
{
    const Elf64_Sym *symbol = symbol_numbered(1);
    while (!string_equal(name_of(symbol), name))
        symbol++;
    return pointer_to(BASE + symbol->st_value);
}
