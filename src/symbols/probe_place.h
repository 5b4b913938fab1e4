// Where in a file's code a uprobe may go. The kernel replaces the instruction with a trap, and then emulates
// it or runs a copy. Some it refuses, and some it takes for others, which changes what the program does.
#pragma once

#include "base/error.h"
#include "symbols/elf_file.h"
#include "symbols/symbol.h"

// The position in the file of an instruction that is safe to probe, and is reached just as often as the site.
bool probe_place_choose(struct machine *machine, const struct symbol_site *site, uint64_t *position,
                        struct error *error);

// Whether the instruction there is the one that a USDT probe leaves.
bool probe_place_is_nop(const struct elf_file *file, uint64_t address);
