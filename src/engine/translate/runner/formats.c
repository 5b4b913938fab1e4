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
