// The functions of a file that may have run, in the order of their addresses, for a caller with very many
// places to look up. Those of symbols/outline.h are among them. For a few places, symbols/names.h is quicker.
#pragma once

#include "symbols/symtab.h"

struct mapped_function {
    uint64_t start, end;
    const struct elf_symbol *symbol;
    size_t enclosing; // the last function before it that reaches past its start, or NO_INDEX
};

typedef VEC(struct mapped_function) code_map;

// Addresses from the one that was asked for up to `end` all belong to one function, or all to none.
struct stretch {
    size_t function; // in the map, or NO_INDEX
    uint64_t end;
};

// Roughly where code ran. Most of a large program does not, and sorting all its symbols would take longer
// than all the look-ups. A zeroed one is empty.
enum { FOOTPRINT_GRAIN = 256, FOOTPRINT_GRAINS = 1 << 18 };
struct code_footprint {
    uint64_t words[FOOTPRINT_GRAINS / 64];
};

void code_footprint_add(struct code_footprint *footprint, uint64_t address);

// It knows every address that was added to the footprint, and lasts until the symtab is closed.
code_map code_map_make(struct symtab *symtab, const struct code_footprint *footprint);
struct stretch code_map_find(const code_map *map, uint64_t address);
