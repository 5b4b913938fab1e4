#include "symbols/code_map.h"

#include <sys/param.h>

#include "base/search.h"
#include "symbols/names.h"
#include "symbols/outline.h"

// Of aliases, the best comes last, where a search meets it first.
static int by_start(const void *left, const void *right)
{
    const struct mapped_function *a = left, *b = right;
    if (a->start != b->start)
        return ORDER(a->start, b->start);
    const int by_merit = names_is_better(a->symbol, b->symbol) - names_is_better(b->symbol, a->symbol);
    return by_merit ? by_merit : ORDER(b->symbol, a->symbol);
}

static size_t innermost_at(const code_map *map, size_t last_before, uint64_t address)
{
    size_t index = last_before;
    while (index != NO_INDEX && map->items[index].end <= address)
        index = map->items[index].enclosing;
    return index;
}

void code_footprint_add(struct code_footprint *footprint, uint64_t address)
{
    const uint64_t grain = address / FOOTPRINT_GRAIN % FOOTPRINT_GRAINS;
    footprint->words[grain / 64] |= UINT64_C(1) << grain % 64;
}

static bool may_have_run(const struct code_footprint *footprint, uint64_t address, uint64_t size)
{
    const uint64_t end = address + size;
    if (end <= address)
        return false;
    const uint64_t first = address / FOOTPRINT_GRAIN;
    const uint64_t last = MIN((end - 1) / FOOTPRINT_GRAIN, first + FOOTPRINT_GRAINS);
    for (uint64_t grain = first; grain <= last; grain++)
        if (footprint->words[grain % FOOTPRINT_GRAINS / 64] >> grain % 64 & 1)
            return true;
    return false;
}

static void add_function(struct symtab *symtab, code_map *map, const struct elf_symbol *symbol)
{
    vec_push(&symtab->scratch, map, {symbol->address, symbol->address + symbol->size, symbol, NO_INDEX});
}

static void put_in_order(const code_map *map)
{
    vec_sort(map, by_start);
    for (size_t i = 0; i < map->count; i++)
        map->items[i].enclosing = i ? innermost_at(map, i - 1, map->items[i].start) : NO_INDEX;
}

// A range that starts inside a symbol would take code from it.
static void add_outline(struct symtab *symtab, const struct code_footprint *footprint, code_map *map)
{
    const code_range_vec ranges = outline_of(symtab);
    elf_symbol_vec added = {0};
    vec_each (range, &ranges)
        if (may_have_run(footprint, range->address, range->size) &&
            code_map_find(map, range->address).function == NO_INDEX)
            vec_push(&symtab->scratch, &added, outline_symbol(symtab, range));
    vec_each (symbol, &added)
        add_function(symtab, map, symbol);
    if (added.count)
        put_in_order(map);
}

code_map code_map_make(struct symtab *symtab, const struct code_footprint *footprint)
{
    code_map map = {0};
    vec_each (symbol, &symtab->symbols)
        if (elf_symbol_is_code(symbol) && may_have_run(footprint, symbol->address, symbol->size))
            add_function(symtab, &map, symbol);
    put_in_order(&map);
    add_outline(symtab, footprint, &map);
    return map;
}

struct stretch code_map_find(const code_map *map, uint64_t address)
{
    const size_t after = COUNT_BEFORE(i, map->count, map->items[i].start <= address);
    struct stretch stretch = {.function = after ? innermost_at(map, after - 1, address) : NO_INDEX,
                              .end = after < map->count ? map->items[after].start : UINT64_MAX};
    if (stretch.function != NO_INDEX)
        stretch.end = MIN(stretch.end, map->items[stretch.function].end);
    return stretch;
}
