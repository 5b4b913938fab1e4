#include <string.h>

#include "base/text.h"
#include "symbols/elf_private.h"

static Elf_Data *find_section(Elf *elf, GElf_Word type, GElf_Shdr *header)
{
    Elf_Scn *section = NULL;
    return elf_next_section(elf, type, &section, header);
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
    for (Elf_Data *data; (data = elf_next_section(file->elf, SHT_RELA, &section, &header));)
        if (header.sh_flags & SHF_ALLOC)
            add_slots(file->elf, data, &header, arena, &slots);
    return slots;
}
