#include "engine/translate/runner/formats.h"

bool formats_is_elf(const Elf64_Ehdr *header)
{
    return memcmp(header->e_ident, ELFMAG, SELFMAG) == 0 && header->e_machine == EM_X86_64 &&
           (header->e_type == ET_EXEC || header->e_type == ET_DYN) &&
           header->e_phentsize == sizeof(Elf64_Phdr) && header->e_phnum > 0 &&
           header->e_phnum <= MOST_SEGMENTS;
}

bool formats_elf_extent(const struct elf *elf, uint64_t *start, uint64_t *end)
{
    const uint64_t highest = UINT64_C(1) << 46;
    *start = UINT64_MAX;
    *end = 0;
    for (const Elf64_Phdr *it = elf->segments; it < elf->segments + elf->header.e_phnum; it++) {
        if (it->p_type != PT_LOAD)
            continue;
        if (it->p_vaddr > highest || it->p_memsz > highest || it->p_filesz > it->p_memsz ||
            (it->p_filesz && (it->p_vaddr - it->p_offset) % PAGE))
            return false;
        *start = MIN(*start, round_down(it->p_vaddr, PAGE));
        *end = MAX(*end, round_up(it->p_vaddr + it->p_memsz, PAGE));
    }
    return *start < *end;
}

const Elf64_Phdr *formats_elf_segment(const struct elf *elf, uint32_t type)
{
    for (const Elf64_Phdr *it = elf->segments; it < elf->segments + elf->header.e_phnum; it++)
        if (it->p_type == type)
            return it;
    return NULL;
}

// Copies the nth item of a table; false if it is not all there.
static bool read_item(struct bytes table, uint64_t index, void *item, size_t size)
{
    if (index >= table.size / size)
        return false;
    memcpy(item, table.start + index * size, size);
    return true;
}

// Empty unless it is all there.
static struct bytes part_of(struct bytes file, uint64_t offset, uint64_t size)
{
    return offset <= file.size && size <= file.size - offset ? (struct bytes){file.start + offset, size}
                                                             : (struct bytes){file.start, 0};
}

struct bytes formats_section(struct bytes file, const char *name)
{
    Elf64_Ehdr header;
    Elf64_Shdr section, text;
    if (!read_item(file, 0, &header, sizeof header) || !formats_is_elf(&header))
        return part_of(file, 0, 0);
    const struct bytes sections = part_of(file, header.e_shoff, header.e_shnum * sizeof section);
    if (!read_item(sections, header.e_shstrndx, &text, sizeof text))
        return part_of(file, 0, 0);
    const struct bytes names = part_of(file, text.sh_offset, text.sh_size);
    for (size_t i = 0; read_item(sections, i, &section, sizeof section); i++) {
        const struct bytes own = part_of(names, section.sh_name, strlen(name) + 1);
        if (own.size && memcmp(own.start, name, own.size) == 0)
            return part_of(file, section.sh_offset, section.sh_size);
    }
    return part_of(file, 0, 0);
}

static struct bytes find_versions(struct bytes file, struct bytes sections)
{
    Elf64_Shdr section;
    for (size_t i = 0; read_item(sections, i, &section, sizeof section); i++)
        if (section.sh_type == SHT_GNU_versym)
            return part_of(file, section.sh_offset, section.sh_size);
    return part_of(file, 0, 0);
}

void formats_each_function(const uint8_t *start, size_t size, bool all,
                           void (*visit)(void *context, const struct elf_function *function), void *context)
{
    enum { OLD_VERSION = 0x8000 };
    const struct bytes file = {start, size};
    Elf64_Ehdr header;
    Elf64_Shdr table, text, home;
    Elf64_Sym symbol;
    if (!read_item(file, 0, &header, sizeof header) || !formats_is_elf(&header))
        return;
    const struct bytes sections = part_of(file, header.e_shoff, header.e_shnum * sizeof table);
    const struct bytes versions = find_versions(file, sections);
    for (size_t i = 0; read_item(sections, i, &table, sizeof table); i++) {
        if ((table.sh_type != SHT_DYNSYM && !(all && table.sh_type == SHT_SYMTAB)) ||
            !read_item(sections, table.sh_link, &text, sizeof text))
            continue;
        const struct bytes symbols = part_of(file, table.sh_offset, table.sh_size);
        const struct bytes names = part_of(file, text.sh_offset, text.sh_size);
        if (!names.size || names.start[names.size - 1])
            continue;
        for (size_t k = 0; read_item(symbols, k, &symbol, sizeof symbol); k++) {
            const unsigned type = ELF64_ST_TYPE(symbol.st_info);
            uint16_t version = 0;
            if (table.sh_type == SHT_DYNSYM)
                read_item(versions, k, &version, sizeof version);
            if ((type == STT_FUNC || type == STT_GNU_IFUNC) && symbol.st_shndx != SHN_UNDEF &&
                !(version & OLD_VERSION) && symbol.st_name < names.size &&
                read_item(sections, symbol.st_shndx, &home, sizeof home))
                visit(context, &(struct elf_function){(const char *)names.start + symbol.st_name,
                                                      symbol.st_value - home.sh_addr + home.sh_offset,
                                                      type == STT_GNU_IFUNC});
        }
    }
}

static bool is_blank(char character)
{
    return character == ' ' || character == '\t';
}

// The rest of the line after the interpreter is one argument. A line that does not fit is cut, but an
// interpreter's name may not be.
bool formats_read_script(char head[FORMAT_HEAD_BYTES], struct script *script)
{
    char *const last = head + FORMAT_HEAD_BYTES - 1;
    if (head[0] != '#' || head[1] != '!')
        return false;
    char *name = head + 2;
    while (name < last && is_blank(*name))
        name++;
    char *end = name;
    while (end < last && *end && *end != '\n')
        end++;
    char *name_end = name;
    while (name_end < end && !is_blank(*name_end))
        name_end++;
    if (name_end == name || (name_end == last && *last && *last != '\n' && !is_blank(*last)))
        return false;
    while (is_blank(end[-1]))
        end--;
    char *argument = name_end;
    while (argument < end && is_blank(*argument))
        argument++;
    *script = (struct script){name, argument < end ? argument : NULL};
    *name_end = *end = '\0';
    return true;
}
