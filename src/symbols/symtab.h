// The symbols of one ELF file, held open for a walk. Every look-up, by name or by address, starts here. The
// symbols and their names last only until symtab_close, so a caller copies what it keeps.
#pragma once

#include "symbols/elf_file.h"

struct symtab {
    struct elf_file *file;
    elf_symbol_vec symbols;
    struct arena scratch; // holds `symbols`; the caller may use it too
};

// False, with nothing to close, if the file cannot be read as ELF. See elf_file_symbols for `use_debug_file`.
bool symtab_open(struct symtab *symtab, struct machine *machine, const char *path, bool use_debug_file);
void symtab_close(struct symtab *symtab);
// How far the symbol lies from where the file's first byte is loaded.
uint64_t symtab_offset(const struct symtab *symtab, const struct elf_symbol *symbol);
