// A function may have several ways in: a compiler sends some calls to clones of it, such as f.constprop.0,
// f.isra.0 and f.part.0. And an arrival at one of them is not always a call: one may go on into another, and
// a function may loop back to its first instruction, as Go's do when their stack has grown.
#pragma once

#include "symbols/symbol.h"
#include "symbols/symtab.h"

// The length of the name without a clone's suffixes; of all of it, if it is no clone's.
size_t entries_stem_length(const char *linker_name);

// The site of a variable or a function; for a function, with the chain of its other entries and its
// reentries.
struct symbol_site entries_of(struct arena *arena, const struct symtab *symtab,
                              const struct elf_symbol *symbol, bool with_clones, struct symbol_site common);
