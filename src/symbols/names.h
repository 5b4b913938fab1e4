// Finds the functions that places in code belong to. Callers ask for many places at once, because reading a
// file's symbols costs far more than any one look-up.
#pragma once

#include "symbols/mapped_file.h"

struct name_query {
    uint64_t place;   // an offset in a file, or an address in the kernel
    const char *name; // the answer, as the linker has it; stays NULL if there is none
};

typedef VEC(struct name_query) name_query_vec;

// A place that no symbol holds gets its name from symbols/outline.h.
void names_in_file(struct arena *arena, struct machine *machine, struct mapped_file *file,
                   const name_query_vec *queries);
void names_in_kernel(struct arena *arena, struct machine *machine, const name_query_vec *queries);

// Of two symbols that hold a place, the inner one. Of aliases, the one that a programmer would call:
// exported, and with the fewest leading underscores.
bool names_is_better(const struct elf_symbol *symbol, const struct elf_symbol *best);
