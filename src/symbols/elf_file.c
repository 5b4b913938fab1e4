#include "symbols/elf_file.h"

#include <fcntl.h>
#include <gelf.h>
#include <link.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/lazy.h"
#include "base/text.h"

#define LIBELF "libelf.so.1"
#define ELF(function) LAZY(LIBELF, function)

struct elf_file {
    struct machine *machine;
    Elf *elf;
    VEC(GElf_Phdr) segments;
    struct elf_file *debug;
};

// NULL unless it is a regular ELF file. The handle does not need the fd afterwards.
static Elf *read_elf(int fd, size_t *segment_count)
{
    struct stat status;
    if (fstat(fd, &status) < 0 || !S_ISREG(status.st_mode))
        return NULL;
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
    const int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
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

// The first section of a type after `*section`, which it updates.
static Elf_Data *next_section(Elf *elf, GElf_Word type, Elf_Scn **section, GElf_Shdr *header)
{
    while ((*section = ELF(elf_nextscn)(elf, *section)))
        if (ELF(gelf_getshdr)(*section, header) && header->sh_type == type)
            return ELF(elf_getdata)(*section, NULL);
    return NULL;
}

static Elf_Data *find_section(Elf *elf, GElf_Word type, GElf_Shdr *header)
{
    Elf_Scn *section = NULL;
    return next_section(elf, type, &section, header);
}

elf_note_vec elf_file_notes(const struct elf_file *file, struct arena *arena, const char *owner,
                            uint32_t type)
{
    elf_note_vec notes = {0};
    GElf_Shdr header;
    GElf_Nhdr note;
    Elf_Scn *section = NULL;
    for (Elf_Data *data; (data = next_section(file->elf, SHT_NOTE, &section, &header));) {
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

enum { VERSION_INDEX_MASK = 0x7fff, VERSION_HIDDEN = 0x8000, VERSIONS_MAX = 1024 };

// The names of the versions that the file defines and needs, by index.
static void read_version_names(Elf *elf, const char **names)
{
    GElf_Shdr header = {0};
    GElf_Verdef defined = {.vd_next = 1};
    GElf_Verdaux name;
    Elf_Data *data = find_section(elf, SHT_GNU_verdef, &header);
    for (size_t at = 0; defined.vd_next && ELF(gelf_getverdef)(data, (int)at, &defined);
         at += defined.vd_next)
        if (defined.vd_ndx < VERSIONS_MAX && ELF(gelf_getverdaux)(data, (int)(at + defined.vd_aux), &name))
            names[defined.vd_ndx] = ELF(elf_strptr)(elf, header.sh_link, name.vda_name);

    GElf_Verneed library = {.vn_next = 1};
    data = find_section(elf, SHT_GNU_verneed, &header);
    for (size_t at = 0, steps = 0; library.vn_next && ELF(gelf_getverneed)(data, (int)at, &library);
         at += library.vn_next) {
        GElf_Vernaux needed = {.vna_next = 1};
        for (size_t sub = at + library.vn_aux;
             needed.vna_next && ELF(gelf_getvernaux)(data, (int)sub, &needed); sub += needed.vna_next)
            if (++steps < VERSIONS_MAX && needed.vna_other < VERSIONS_MAX)
                names[needed.vna_other] = ELF(elf_strptr)(elf, header.sh_link, needed.vna_name);
    }
}

static enum symbol_kind kind_of(const GElf_Sym *raw)
{
    if (raw->st_shndx == SHN_UNDEF)
        return SYMBOL_IMPORT;
    switch (GELF_ST_TYPE(raw->st_info)) {
    case STT_GNU_IFUNC:
        return SYMBOL_IFUNC;
    case STT_TLS:
        return SYMBOL_THREAD_LOCAL;
    case STT_OBJECT:
        return SYMBOL_VARIABLE;
    default:
        return SYMBOL_FUNCTION;
    }
}

// False for a symbol that names no code or data, such as a section or a source file.
static bool classify(const GElf_Sym *raw, enum symbol_kind *kind)
{
    const int type = GELF_ST_TYPE(raw->st_info);
    *kind = kind_of(raw);
    // Hand-written assembly often leaves its functions without a type.
    const bool is_label = type == STT_NOTYPE && GELF_ST_BIND(raw->st_info) != STB_LOCAL;
    return raw->st_shndx != SHN_ABS && (*kind != SYMBOL_FUNCTION || type == STT_FUNC || is_label);
}

static size_t symbol_count(Elf *elf, GElf_Word type)
{
    GElf_Shdr header;
    const Elf_Data *data = find_section(elf, type, &header);
    if (!data)
        return 0;
    return data->d_size / ELF(gelf_fsize)(elf, ELF_T_SYM, 1, EV_CURRENT);
}

// `symbols` has room for them.
static void add_symbols(Elf *elf, GElf_Word type, elf_symbol_vec *symbols)
{
    GElf_Shdr header, unused;
    Elf_Data *data = find_section(elf, type, &header);
    Elf_Data *versions = type == SHT_DYNSYM ? find_section(elf, SHT_GNU_versym, &unused) : NULL;
    const char *version_names[VERSIONS_MAX] = {0};
    if (versions)
        read_version_names(elf, version_names);
    GElf_Sym raw;
    for (int i = 1; data && symbols->count < symbols->capacity && ELF(gelf_getsym)(data, i, &raw); i++) {
        struct elf_symbol symbol = {
            .name = ELF(elf_strptr)(elf, header.sh_link, raw.st_name),
            .address = raw.st_value,
            .size = raw.st_size,
            .is_global = GELF_ST_BIND(raw.st_info) != STB_LOCAL,
        };
        GElf_Versym version = 0;
        if (versions && ELF(gelf_getversym)(versions, i, &version) &&
            (version & VERSION_INDEX_MASK) < VERSIONS_MAX && version > VER_NDX_GLOBAL) {
            symbol.version = version_names[version & VERSION_INDEX_MASK];
            symbol.is_old_version = version & VERSION_HIDDEN;
        }
        // .symtab repeats .dynsym's versioned names as "name@VERSION".
        if (symbol.name && *symbol.name && classify(&raw, &symbol.kind) && !strchr(symbol.name, '@'))
            symbols->items[symbols->count++] = symbol;
    }
}

bool elf_file_is_stripped(const struct elf_file *file)
{
    return !file->debug && !symbol_count(file->elf, SHT_SYMTAB);
}

void elf_file_use_debug_file(struct elf_file *file, const char *path)
{
    struct arena *arena = file->machine->arena;
    struct elf_file *debug = elf_file_is_stripped(file) ? elf_file_open(file->machine, path) : NULL;
    if (debug && !elf_file_is_stripped(debug) &&
        text_equal(elf_file_build_id(debug, arena), elf_file_build_id(file, arena)))
        file->debug = debug;
    else
        elf_file_close(debug);
}

void elf_file_seek_debug_file(struct elf_file *file, const char *root)
{
    struct arena *arena = file->machine->arena;
    const char *id = elf_file_is_stripped(file) ? elf_file_build_id(file, arena) : NULL;
    if (id)
        elf_file_use_debug_file(
            file, arena_printf(arena, "%s/usr/lib/debug/.build-id/%.2s/%s.debug", root, id, id + 2));
}

elf_symbol_vec elf_file_symbols(struct elf_file *file, struct arena *arena, bool use_debug_file)
{
    if (use_debug_file)
        elf_file_seek_debug_file(file, file->machine->root);
    Elf *full = file->debug ? file->debug->elf : file->elf;
    elf_symbol_vec symbols = {.capacity =
                                  symbol_count(file->elf, SHT_DYNSYM) + symbol_count(full, SHT_SYMTAB)};
    symbols.items = arena_array(arena, struct elf_symbol, symbols.capacity);
    add_symbols(file->elf, SHT_DYNSYM, &symbols);
    add_symbols(full, SHT_SYMTAB, &symbols);
    return symbols;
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

static void add_slots(Elf *elf, Elf_Data *relocations, const GElf_Shdr *header, struct arena *arena,
                      elf_slot_vec *slots)
{
    GElf_Shdr table = {0};
    Elf_Scn *section = ELF(elf_getscn)(elf, header->sh_link);
    Elf_Data *symbols = ELF(gelf_getshdr)(section, &table) ? ELF(elf_getdata)(section, NULL) : NULL;
    GElf_Rela entry;
    GElf_Sym symbol;
    for (int i = 0; ELF(gelf_getrela)(relocations, i, &entry); i++) {
        const uint64_t type = GELF_R_TYPE(entry.r_info), index = GELF_R_SYM(entry.r_info);
        if (type == R_X86_64_IRELATIVE || type == R_AARCH64_IRELATIVE)
            vec_push(arena, slots, {.address = entry.r_offset, .resolver = (uint64_t)entry.r_addend});
        else if (index && ELF(gelf_getsym)(symbols, (int)index, &symbol))
            vec_push(
                arena, slots,
                {.address = entry.r_offset, .name = ELF(elf_strptr)(elf, table.sh_link, symbol.st_name)});
    }
}

elf_slot_vec elf_file_slots(const struct elf_file *file, struct arena *arena)
{
    elf_slot_vec slots = {0};
    GElf_Shdr header;
    Elf_Scn *section = NULL;
    for (Elf_Data *data; (data = next_section(file->elf, SHT_RELA, &section, &header));)
        if (header.sh_flags & SHF_ALLOC)
            add_slots(file->elf, data, &header, arena, &slots);
    return slots;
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
