#include "result/names.h"

#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "event/elf_file.h"

struct located {
    uint64_t address;
    size_t hit;
    const struct elf_symbol *best;
};

static int by_address(const void *a, const void *b)
{
    return ORDER(((const struct located *)a)->address, ((const struct located *)b)->address);
}

// Of aliases, the one that a programmer would call: exported, and with the fewest leading underscores.
static bool is_better(const struct elf_symbol *symbol, const struct elf_symbol *best)
{
    if (!best || symbol->address != best->address)
        return !best || symbol->address > best->address;
    if (symbol->is_global != best->is_global)
        return symbol->is_global;
    return strspn(symbol->name, "_") < strspn(best->name, "_");
}

// There are far fewer hits than symbols, so the hits are sorted and the symbols only walked.
static void offer(const struct elf_symbol *symbol, struct located *hits, size_t count)
{
    size_t low = 0;
    for (size_t high = count; low < high;) {
        const size_t middle = low + (high - low) / 2;
        if (hits[middle].address < symbol->address)
            low = middle + 1;
        else
            high = middle;
    }
    for (; low < count && hits[low].address - symbol->address < symbol->size; low++)
        if (is_better(symbol, hits[low].best))
            hits[low].best = symbol;
}

// The file may have been replaced since it was mapped. An overlay file system changes an inode's upper bits.
static bool is_same_file(const struct mapped_file *file)
{
    struct stat status;
    return stat(file->path, &status) == 0 &&
           (!file->inode || (uint32_t)status.st_ino == (uint32_t)file->inode);
}

void names_in_file(struct machine *machine, const struct sample_table *table, const index_vec *hits,
                   const char **names)
{
    const struct mapped_file *mapped = &table->files.items[table->hits.items[hits->items[0]].file];
    struct elf_file *file = is_same_file(mapped) ? elf_file_open(machine, mapped->path) : NULL;
    if (!file)
        return;
    struct arena scratch = {0};
    VEC(struct located) located = {0};
    uint64_t address = 0;
    vec_each (hit, hits)
        if (elf_file_address_of(file, table->hits.items[*hit].offset, &address))
            vec_push(&scratch, &located, {address, *hit, NULL});
    vec_sort(&located, by_address);
    const elf_symbol_vec symbols = elf_file_symbols(file, &scratch, true);
    vec_each (symbol, &symbols)
        if (symbol->kind == SYMBOL_FUNCTION || symbol->kind == SYMBOL_IFUNC)
            offer(symbol, located.items, located.count);
    vec_each (hit, &located)
        if (hit->best)
            names[hit->hit] = arena_strdup(machine->arena, hit->best->name);
    arena_free(&scratch);
    elf_file_close(file);
}

// The kernel's own symbols come first and in order; modules' follow in any order, each with its name in
// brackets. The file is slow to produce, so reading stops once the last hit has been passed.
void names_in_kernel(struct machine *machine, const struct sample_table *table, const index_vec *hits,
                     const char **names)
{
    FILE *symbols = fopen(machine_path(machine, "/proc/kallsyms"), "re");
    if (!symbols)
        return;
    struct arena scratch = {0};
    struct nearest_below {
        uint64_t address;
        char name[128];
    } *below = arena_array(&scratch, struct nearest_below,
                           hits->count); // the last symbol between a hit and the one before it
    char line[1024];
    while (fgets(line, sizeof line, symbols)) {
        char *rest = NULL;
        const uint64_t address = strtoull(line, &rest, 16);
        if (strlen(rest) < sizeof " T x" - 1 || !strchr("tTwW", rest[1]))
            continue;
        if (!address) // hidden from this user
            break;
        size_t low = 0;
        for (size_t high = hits->count; low < high;) {
            const size_t middle = low + (high - low) / 2;
            if (table->hits.items[hits->items[middle]].offset < address)
                low = middle + 1;
            else
                high = middle;
        }
        if (low == hits->count && !strchr(rest, '[') && below[0].address)
            break;
        if (low < hits->count && address >= below[low].address) {
            below[low].address = address;
            snprintf(below[low].name, sizeof below->name, "%.*s", (int)strcspn(rest + 3, "\t\n"), rest + 3);
        }
    }
    fclose(symbols);
    const char *name = NULL;
    for (size_t i = 0; i < hits->count; i++)
        names[hits->items[i]] = name = below[i].address ? arena_strdup(machine->arena, below[i].name) : name;
    arena_free(&scratch);
}
