#include "symbols/symtab.h"

bool symtab_open(struct symtab *symtab, struct machine *machine, const char *path, bool use_debug_file)
{
    *symtab = (struct symtab){.file = elf_file_open(machine, path)};
    if (!symtab->file)
        return false;
    symtab->symbols = elf_file_symbols(symtab->file, &symtab->scratch, use_debug_file);
    return true;
}

void symtab_close(struct symtab *symtab)
{
    arena_free(&symtab->scratch);
    elf_file_close(symtab->file);
}

uint64_t symtab_offset(const struct symtab *symtab, const struct elf_symbol *symbol)
{
    return symbol->address - elf_file_base(symtab->file);
}
