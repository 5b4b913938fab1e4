#include "symbols/entries.h"

#include <assert.h>
#include <string.h>

#include "base/text.h"
#include "symbols/branches.h"

// GCC's, then LLVM's. A part that is only jumped to, such as f.cold, is no way in; and f.lto_priv.0 and
// f.llvm.1 are static functions that were renamed, perhaps because another has their name.
size_t entries_stem_length(const char *linker_name)
{
    static const char *const suffixes[] = {".constprop.",   ".isra.",   ".part.",
                                           ".specialized.", ".argprom", ".argelim"};
    const char *dot = strchr(linker_name, '.');
    for (size_t i = 0; dot && !strstr(dot, ".cold") && i < LENGTH(suffixes); i++)
        if (text_starts_with(dot, suffixes[i]))
            return (size_t)(dot - linker_name);
    return strlen(linker_name);
}

static bool is_part(const struct elf_symbol *symbol)
{
    return strstr(symbol->name, ".part.") != NULL;
}

static const struct elf_symbol *entry_at(const elf_symbol_vec *entries, uint64_t address)
{
    vec_each (entry, entries)
        if (entry->address == address)
            return entry;
    return NULL;
}

static elf_symbol_vec find_entries(struct arena *arena, const struct symtab *symtab,
                                   const struct elf_symbol *first, bool with_clones)
{
    elf_symbol_vec entries = {0};
    const size_t length = entries_stem_length(first->name);
    vec_push(arena, &entries, *first);
    vec_each (symbol, &symtab->symbols)
        if (with_clones && symbol->kind == SYMBOL_FUNCTION &&
            strncmp(symbol->name, first->name, length) == 0 && symbol->name[length] == '.' &&
            entries_stem_length(symbol->name) == length && !entry_at(&entries, symbol->address))
            vec_push(arena, &entries, *symbol);
    return entries;
}

static struct symbol_site site_at(struct arena *arena, const struct symtab *symtab,
                                  const struct elf_symbol *symbol, uint64_t address, struct symbol_site site)
{
    site.linker_name = arena_strdup(arena, symbol->name);
    site.address = address;
    site.offset = symtab_offset(symtab, symbol) + (address - symbol->address);
    site.position = elf_file_offset_of(symtab->file, address);
    site.size = symbol->size;
    site.is_ifunc = symbol->kind == SYMBOL_IFUNC;
    return site;
}

// A call of an entry is recursion, unless a function calls the part that was split from it.
static bool is_reentry(const struct elf_symbol *from, const struct branch *branch,
                       const struct elf_symbol *to)
{
    return to && (branch->kind != BRANCH_CALL || (is_part(to) && !is_part(from)));
}

struct symbol_site entries_of(struct arena *arena, const struct symtab *symtab,
                              const struct elf_symbol *symbol, bool with_clones, struct symbol_site common)
{
    if (symbol->kind != SYMBOL_FUNCTION)
        return site_at(arena, symtab, symbol, symbol->address, common);
    struct arena scratch = {0};
    VEC(struct symbol_site) sites = {0};
    const elf_symbol_vec entries = find_entries(&scratch, symtab, symbol, with_clones);
    vec_each (entry, &entries)
        vec_push(arena, &sites, site_at(arena, symtab, entry, entry->address, common));
    vec_each (entry, &entries) {
        const branch_vec branches = branches_in(&scratch, symtab->file, entry);
        vec_each (branch, &branches) {
            if (!is_reentry(entry, branch, entry_at(&entries, branch->to)))
                continue;
            vec_push(arena, &sites, site_at(arena, symtab, entry, branch->from, common));
            vec_last(&sites)->is_reentry = true;
            vec_last(&sites)->is_conditional = branch->kind == BRANCH_CONDITIONAL;
        }
    }
    arena_free(&scratch);
    for (size_t i = 1; i < sites.count; i++)
        sites.items[i - 1].next = &sites.items[i];
    assert(sites.items);
    return *sites.items;
}
