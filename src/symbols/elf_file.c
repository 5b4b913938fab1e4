#include "symbols/elf_file.h"

#include <link.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "symbols/elf_private.h"

// NULL unless it is an ELF file. The handle does not need the fd afterwards.
static Elf *read_elf(int fd, size_t *segment_count)
{
    ELF(elf_version)(EV_CURRENT);
    // A mapping that is not writable would get the traps of any uprobe that is armed for the whole machine.
    Elf *elf = ELF(elf_begin)(fd, ELF_C_READ_MMAP_PRIVATE, NULL);
    if (ELF(elf_kind)(elf) == ELF_K_ELF && ELF(elf_cntl)(elf, ELF_C_FDREAD) == 0 &&
        ELF(elf_getphdrnum)(elf, segment_count) == 0)
        return elf;
    ELF(elf_end)(elf);
    return NULL;
}

struct elf_file *elf_file_open(struct machine *machine, const char *path)
{
    if (!lazy_is_available(LIBELF))
        return NULL;
    const int fd = file_open_regular(path);
    if (fd < 0)
        return NULL;
    size_t count = 0;
    Elf *elf = read_elf(fd, &count);
    close(fd);
    if (!elf)
        return NULL;
    struct elf_file *file = arena_new(machine->arena, struct elf_file);
    *file = (struct elf_file){.machine = machine, .elf = elf};
    GElf_Phdr segment;
    for (int i = 0; (size_t)i < count && ELF(gelf_getphdr)(elf, i, &segment); i++)
        vec_push(machine->arena, &file->segments, segment);
    return file;
}

void elf_file_close(struct elf_file *file)
{
    for (; file; file = file->debug)
        ELF(elf_end)(file->elf);
}

Elf_Data *elf_next_section(Elf *elf, GElf_Word type, Elf_Scn **section, GElf_Shdr *header)
{
    while ((*section = ELF(elf_nextscn)(elf, *section)))
        if (ELF(gelf_getshdr)(*section, header) && header->sh_type == type)
            return ELF(elf_getdata)(*section, NULL);
    return NULL;
}

elf_note_vec elf_file_notes(const struct elf_file *file, struct arena *arena, const char *owner,
                            uint32_t type)
{
    elf_note_vec notes = {0};
    GElf_Shdr header;
    GElf_Nhdr note;
    Elf_Scn *section = NULL;
    for (Elf_Data *data; (data = elf_next_section(file->elf, SHT_NOTE, &section, &header));) {
        const uint8_t *bytes = data->d_buf;
        for (size_t at = 0, name_at, value_at;
             (at = ELF(gelf_getnote)(data, at, &note, &name_at, &value_at));)
            if (note.n_type == type && note.n_namesz == strlen(owner) + 1 &&
                memcmp(bytes + name_at, owner, note.n_namesz) == 0)
                vec_push(arena, &notes, {bytes + value_at, note.n_descsz, header.sh_addr + value_at});
    }
    return notes;
}

struct linked_bytes elf_file_note(const struct elf_file *file, const char *owner, uint32_t type)
{
    struct arena scratch = {0};
    const elf_note_vec notes = elf_file_notes(file, &scratch, owner, type);
    const struct linked_bytes first = notes.count ? notes.items[0] : (struct linked_bytes){0};
    arena_free(&scratch);
    return first;
}

const char *elf_file_build_id(const struct elf_file *file, struct arena *arena)
{
    const struct linked_bytes id = elf_file_note(file, "GNU", NT_GNU_BUILD_ID);
    if (id.size < 2)
        return NULL;
    char *hex = arena_alloc(arena, id.size + 1, 2);
    for (size_t i = 0; i < id.size; i++)
        snprintf(hex + 2 * i, 3, "%02x", id.bytes[i]);
    return hex;
}

unsigned elf_file_machine(const struct elf_file *file)
{
    GElf_Ehdr identity;
    return ELF(gelf_getehdr)(file->elf, &identity) ? identity.e_machine : EM_NONE;
}

size_t elf_file_word_size(const struct elf_file *file)
{
    return ELF(gelf_fsize)(file->elf, ELF_T_ADDR, 1, EV_CURRENT);
}

struct linked_bytes elf_file_section(const struct elf_file *file, const char *name)
{
    size_t names = 0;
    GElf_Shdr header;
    ELF(elf_getshdrstrndx)(file->elf, &names);
    for (Elf_Scn *section = NULL; (section = ELF(elf_nextscn)(file->elf, section));) {
        if (!ELF(gelf_getshdr)(section, &header) ||
            !text_equal(ELF(elf_strptr)(file->elf, names, header.sh_name), name))
            continue;
        const Elf_Data *data = ELF(elf_rawdata)(section, NULL);
        if (data && data->d_buf)
            return (struct linked_bytes){data->d_buf, data->d_size, header.sh_addr};
    }
    return (struct linked_bytes){0};
}

// From the address to the end of its segment.
static struct linked_bytes loaded_from(const struct elf_file *file, uint64_t address)
{
    size_t size = 0;
    const uint8_t *bytes = (const uint8_t *)ELF(elf_rawfile)(file->elf, &size);
    vec_each (segment, &file->segments) {
        const uint64_t skipped = address - segment->p_vaddr;
        if (bytes && segment->p_type == PT_LOAD && skipped < segment->p_filesz && segment->p_offset <= size &&
            segment->p_filesz <= size - segment->p_offset)
            return (struct linked_bytes){bytes + segment->p_offset + skipped, segment->p_filesz - skipped,
                                         address};
    }
    return (struct linked_bytes){0};
}

// A static program may have only the section, and one that has lost its sections only the segment.
struct linked_bytes elf_file_unwind_table(const struct elf_file *file)
{
    const struct linked_bytes section = elf_file_section(file, ".eh_frame");
    vec_each (segment, &file->segments) {
        if (section.size || segment->p_type != PT_GNU_EH_FRAME)
            continue;
        const uint64_t address =
            unwind_table_address(loaded_from(file, segment->p_vaddr), elf_file_word_size(file));
        if (address)
            return loaded_from(file, address);
    }
    return section;
}

const char *elf_file_interpreter(const struct elf_file *file)
{
    vec_each (segment, &file->segments) {
        if (segment->p_type != PT_INTERP)
            continue;
        const Elf_Data *data =
            ELF(elf_getdata_rawchunk)(file->elf, (int64_t)segment->p_offset, segment->p_filesz, ELF_T_BYTE);
        if (data && data->d_buf)
            return arena_strndup(file->machine->arena, data->d_buf, data->d_size);
    }
    return NULL;
}

bool elf_file_names_auditor(const struct elf_file *file)
{
    vec_each (segment, &file->segments) {
        if (segment->p_type != PT_DYNAMIC)
            continue;
        const int64_t position = (int64_t)elf_file_offset_of(file, segment->p_vaddr);
        Elf_Data *data = ELF(elf_getdata_rawchunk)(file->elf, position, segment->p_filesz, ELF_T_DYN);
        GElf_Dyn entry = {.d_tag = DT_AUDIT};
        for (int i = 0; data && ELF(gelf_getdyn)(data, i, &entry) && entry.d_tag != DT_NULL; i++)
            if (entry.d_tag == DT_AUDIT || entry.d_tag == DT_DEPAUDIT)
                return true;
        if (entry.d_tag != DT_NULL) // the loader would read on
            return true;
    }
    return false;
}

const uint8_t *elf_file_code(const struct elf_file *file, uint64_t address, uint64_t size)
{
    extern const ElfW(Ehdr)
        __ehdr_start; // NOLINT(bugprone-reserved-identifier,cert-dcl*): xstat's own, from the linker
    GElf_Ehdr identity;
    size_t file_size = 0;
    const uint8_t *bytes = (const uint8_t *)ELF(elf_rawfile)(file->elf, &file_size);
    const uint64_t position = elf_file_offset_of(file, address);
    if (!bytes || !position || position > file_size || size > file_size - position ||
        !ELF(gelf_getehdr)(file->elf, &identity) || identity.e_machine != __ehdr_start.e_machine)
        return NULL;
    return bytes + position;
}

uint64_t elf_file_base(const struct elf_file *file)
{
    vec_each (segment, &file->segments)
        if (segment->p_type == PT_LOAD)
            return segment->p_vaddr - segment->p_offset;
    return 0;
}

bool elf_file_address_of(const struct elf_file *file, uint64_t offset, uint64_t *address)
{
    vec_each (segment, &file->segments) {
        if (segment->p_type == PT_LOAD && offset >= segment->p_offset &&
            offset - segment->p_offset < segment->p_filesz) {
            *address = offset - segment->p_offset + segment->p_vaddr;
            return true;
        }
    }
    return false;
}

uint64_t elf_file_offset_of(const struct elf_file *file, uint64_t address)
{
    vec_each (segment, &file->segments)
        if (segment->p_type == PT_LOAD && address >= segment->p_vaddr &&
            address - segment->p_vaddr < segment->p_filesz)
            return address - segment->p_vaddr + segment->p_offset;
    return 0;
}

// Whether the four bytes at `place` could be a relative call, jump or load of the address, or the address
// itself.
static bool word_leads_to(const GElf_Ehdr *identity, uint32_t word, uint64_t place, uint64_t address)
{
    enum { ARM_BRANCH_MASK = 0x7c000000, ARM_BRANCH = 0x14000000, ARM_OFFSET_MASK = 0x03ffffff };
    if (identity->e_machine == EM_AARCH64)
        return (word & ARM_BRANCH_MASK) == ARM_BRANCH &&
               (word & ARM_OFFSET_MASK) == ((address - place) / 4 & ARM_OFFSET_MASK);
    return word == (uint32_t)(address - place - sizeof word) ||
           (word == address && identity->e_type == ET_EXEC);
}

bool elf_file_refers_to(const struct elf_file *file, uint64_t address)
{
    GElf_Ehdr identity;
    GElf_Shdr header;
    if (!ELF(gelf_getehdr)(file->elf, &identity))
        return false;
    for (Elf_Scn *section = NULL; (section = ELF(elf_nextscn)(file->elf, section));) {
        if (!ELF(gelf_getshdr)(section, &header) || !(header.sh_flags & SHF_ALLOC))
            continue;
        const Elf_Data *data = ELF(elf_rawdata)(section, NULL);
        if (!data || !data->d_buf)
            continue;
        if (memmem(data->d_buf, data->d_size, &address, sizeof address))
            return true;
        for (size_t at = 0; header.sh_flags & SHF_EXECINSTR && at + sizeof(uint32_t) <= data->d_size; at++) {
            uint32_t word = 0;
            memcpy(&word, (const char *)data->d_buf + at, sizeof word);
            if (word_leads_to(&identity, word, header.sh_addr + at, address))
                return true;
        }
    }
    return false;
}
