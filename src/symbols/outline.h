// Code that no symbol covers, divided into functions. A stub of the PLT is named for where it leads, as
// "malloc@plt", and any other function for its address as linked, as "0x4a20".
#pragma once

#include "symbols/symtab.h"

// In no order. They may overlap the file's symbols, which come first, and a stub may lie in a larger range.
code_range_vec outline_of(struct symtab *symtab);

// A symbol that stands for the range until the symtab is closed.
struct elf_symbol outline_symbol(struct symtab *symtab, const struct code_range *range);

bool outline_names_stub(const char *name);
