// What elf_file.c and elf_symbols.c share.
#pragma once

#include <gelf.h>

#include "base/lazy.h"
#include "symbols/elf_file.h"

#define LIBELF "libelf.so.1"
#define ELF(function) LAZY(LIBELF, function)

struct elf_file {
    struct machine *machine;
    Elf *elf;
    VEC(GElf_Phdr) segments;
    struct elf_file *debug;
};

// The first section of a type after `*section`, which it updates.
Elf_Data *elf_next_section(Elf *elf, GElf_Word type, Elf_Scn **section, GElf_Shdr *header);
