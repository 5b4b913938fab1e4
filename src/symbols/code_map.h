// A file's functions in the order of their addresses, for a caller with more places to look up than the file
// has symbols. For a few places, symbols/names.h is quicker.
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

// It lasts until the symtab is closed.
code_map code_map_make(struct symtab *symtab);
struct stretch code_map_find(const code_map *map, uint64_t address);
