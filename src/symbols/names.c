#include "symbols/names.h"

#include <assert.h>
#include <stdio.h>
#include <string.h>

#include "base/search.h"
#include "symbols/outline.h"

// A query, at its address as linked.
struct located {
    uint64_t address;
    struct name_query *query;
    struct elf_symbol best; // it has no name until one is found
};

typedef VEC(struct located) located_vec;

static int by_address(const void *a, const void *b)
{
    return ORDER(((const struct located *)a)->address, ((const struct located *)b)->address);
}

// There are far fewer queries than symbols, so the queries are sorted and the symbols only walked.
static size_t first_at_or_after(const located_vec *sorted, uint64_t address)
{
    return COUNT_BEFORE(i, sorted->count, sorted->items[i].address < address);
}

bool names_is_better(const struct elf_symbol *symbol, const struct elf_symbol *best)
{
    if (!best->name)
        return true;
    if (symbol->address != best->address)
        return symbol->address > best->address;
    if (symbol->is_global != best->is_global)
        return symbol->is_global;
    return strspn(symbol->name, "_") < strspn(best->name, "_");
}

static void offer(const struct elf_symbol *symbol, const located_vec *sorted)
{
    for (size_t i = first_at_or_after(sorted, symbol->address);
         i < sorted->count && sorted->items[i].address - symbol->address < symbol->size; i++)
        if (names_is_better(symbol, &sorted->items[i].best))
            sorted->items[i].best = *symbol;
}

static void give_names(struct arena *arena, const located_vec *sorted)
{
    const char *last = NULL, *copy = NULL;
    vec_each (located, sorted) {
        if (!located->best.name)
            continue;
        if (located->best.name != last)
            copy = arena_strdup(arena, located->best.name);
        last = located->best.name;
        located->query->name = copy;
    }
}

static void name_by_outline(struct arena *arena, struct symtab *symtab, const located_vec *sorted)
{
    located_vec rest = {0};
    vec_each (located, sorted)
        if (!located->best.name)
            vec_push(&symtab->scratch, &rest, *located);
    if (!rest.count)
        return;
    const code_range_vec ranges = outline_of(symtab);
    vec_each (range, &ranges) {
        const size_t first = first_at_or_after(&rest, range->address);
        if (first == rest.count || rest.items[first].address - range->address >= range->size)
            continue;
        const struct elf_symbol symbol = outline_symbol(symtab, range);
        offer(&symbol, &rest);
    }
    give_names(arena, &rest);
}

void names_in_file(struct arena *arena, struct machine *machine, struct mapped_file *file,
                   const name_query_vec *queries)
{
    struct symtab symtab;
    if (!mapped_file_open(file, arena, machine, &symtab))
        return;
    located_vec sorted = {0};
    uint64_t address = 0;
    vec_each (query, queries)
        if (elf_file_address_of(symtab.file, query->place, &address))
            vec_push(&symtab.scratch, &sorted, {.address = address, .query = query});
    vec_sort(&sorted, by_address);
    vec_each (symbol, &symtab.symbols)
        if (elf_symbol_is_code(symbol))
            offer(symbol, &sorted);
    give_names(arena, &sorted);
    name_by_outline(arena, &symtab, &sorted);
    symtab_close(&symtab);
}

enum { KERNEL_NAME_BYTES = 128 };

// Gives each query the last symbol between it and the query before it. The kernel's own symbols come first
// and in order; modules' follow in any order, each with its name in brackets. The file is slow to produce, so
// reading stops once the last query has been passed.
static void read_kernel_symbols(struct arena *arena, FILE *symbols, const located_vec *sorted)
{
    assert(sorted->count);
    char *names = arena_alloc(arena, sorted->count, KERNEL_NAME_BYTES);
    char line[1024];
    while (fgets(line, sizeof line, symbols)) {
        char *rest = NULL;
        const uint64_t address = strtoull(line, &rest, 16);
        if (strlen(rest) < sizeof " T x" - 1 || !strchr("tTwW", rest[1]))
            continue;
        if (!address) // hidden from this user
            return;
        const size_t next = first_at_or_after(sorted, address);
        if (next == sorted->count && !strchr(rest, '[') && sorted->items[0].best.name)
            return;
        if (next == sorted->count || address < sorted->items[next].best.address)
            continue;
        char *name = names + next * KERNEL_NAME_BYTES;
        snprintf(name, KERNEL_NAME_BYTES, "%.*s", (int)strcspn(rest + 3, "\t\n"), rest + 3);
        sorted->items[next].best = (struct elf_symbol){.name = name, .address = address};
    }
}

void names_in_kernel(struct arena *arena, struct machine *machine, const name_query_vec *queries)
{
    if (!queries->count)
        return;
    FILE *symbols = fopen(machine_path(machine, "/proc/kallsyms"), "re");
    if (!symbols)
        return;
    struct arena scratch = {0};
    located_vec sorted = {0};
    vec_each (query, queries)
        vec_push(&scratch, &sorted, {.address = query->place, .query = query});
    vec_sort(&sorted, by_address);
    read_kernel_symbols(&scratch, symbols, &sorted);
    fclose(symbols);
    const char *name = NULL;
    vec_each (located, &sorted) {
        if (located->best.name)
            name = arena_strdup(arena, located->best.name);
        located->query->name = name;
    }
    arena_free(&scratch);
}
