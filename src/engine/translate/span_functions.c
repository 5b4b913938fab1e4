#include "engine/translate/span_functions.h"

#include "event/modifiers.h"
#include "result/functions.h"
#include "symbols/branches.h"
#include "symbols/code_map.h"
#include "symbols/pieces.h"

// Modulo 2^64, as the spans' runs are.
struct sums {
    uint64_t instructions, count, calls;
    bool has_unknown_calls;
};

struct division {
    const struct elf_file *file; // NULL if it gives no names
    code_map map;
    size_t total;
    struct sums *named; // as in the map
    struct sums unnamed;
};

static unsigned last_start(const struct counted_span *span)
{
    return 63 - (unsigned)__builtin_clzll(span->starts);
}

// Those of the span's instructions that count towards the total, as in `starts`.
static uint64_t counted_starts(const struct counted_span *span, size_t total)
{
    if (total == TOTAL_INSTRUCTIONS)
        return span->starts;
    const bool last_counts = total == TOTAL_BRANCHES ? span->ends_in_branch : span->ends_in_syscall;
    return last_counts ? UINT64_C(1) << last_start(span) : 0;
}

static void add_instructions(struct sums *sums, const struct counted_span *span, uint64_t starts,
                             size_t total)
{
    sums->instructions += span->runs * (uint64_t)__builtin_popcountll(starts);
    sums->count += span->runs * (uint64_t)__builtin_popcountll(starts & counted_starts(span, total));
}

// The spans do not tell how often a conditional branch was taken.
static void take_back_reentry(struct division *division, size_t from, uint64_t address, uint64_t runs)
{
    struct branch branch;
    if (!branches_x86_at(division->file, address, &branch))
        return;
    const struct mapped_function *source = &division->map.items[from];
    if (branch.to > source->start && branch.to < source->end)
        return;
    const size_t to = code_map_find(&division->map, branch.to).function;
    if (to == NO_INDEX || division->map.items[to].start != branch.to)
        return;
    const char *caller = source->symbol->name, *callee = division->map.items[to].symbol->name;
    if (!pieces_belong_together(caller, callee))
        return;
    if (branch.kind == BRANCH_CONDITIONAL)
        division->named[to].has_unknown_calls = true;
    else if (branch.kind == BRANCH_JUMP || piece_continues(caller, callee))
        division->named[to].calls -= runs;
}

static void add_span(struct division *division, const struct counted_span *span)
{
    uint64_t base = 0;
    if (!division->file || !elf_file_address_of(division->file, span->offset, &base)) {
        add_instructions(&division->unnamed, span, span->starts, division->total);
        return;
    }
    size_t function = NO_INDEX;
    for (uint64_t left = span->starts; left;) {
        const uint64_t address = base + (uint64_t)__builtin_ctzll(left);
        const struct stretch stretch = code_map_find(&division->map, address);
        const bool ends_early = stretch.end > address && stretch.end - base < 64;
        const uint64_t starts = ends_early ? left & ((UINT64_C(1) << (stretch.end - base)) - 1) : left;
        function = stretch.function;
        struct sums *sums = function == NO_INDEX ? &division->unnamed : &division->named[function];
        add_instructions(sums, span, starts, division->total);
        if (function != NO_INDEX && division->map.items[function].start == address)
            sums->calls += span->runs;
        left &= ~starts;
    }
    if (span->ends_in_branch && function != NO_INDEX)
        take_back_reentry(division, function, base + last_start(span), span->runs);
}

static struct function_cost cost_of(struct mapped_file *file, const struct sums *sums)
{
    return (struct function_cost){.file = file->path,
                                  .origin = file,
                                  .context = CONTEXT_USER,
                                  .hits = sums->count,
                                  .weight = sums->count};
}

// An IFUNC's own code only picks the function that is called. A branch that was cut short by a kill can leave
// fewer than no calls.
static struct function_cost named_cost_of(struct arena *arena, struct mapped_file *file,
                                          const struct sums *sums, const struct elf_symbol *symbol)
{
    struct function_cost cost = cost_of(file, sums);
    cost.name = arena_strdup(arena, symbol->name);
    if (function_is_address(symbol->name)) // it may be a cold piece
        return cost;
    if (piece_is_cold(symbol->name)) {
        cost.has_calls = true;
        return cost;
    }
    cost.has_calls = !sums->has_unknown_calls && symbol->kind != SYMBOL_IFUNC && sums->calls <= INT64_MAX;
    cost.calls = sums->calls;
    return cost;
}

static code_map map_functions(struct symtab *symtab, const counted_span_vec *spans)
{
    struct code_footprint *footprint = arena_new(&symtab->scratch, struct code_footprint);
    uint64_t address = 0;
    vec_each (span, spans) {
        if (!elf_file_address_of(symtab->file, span->offset, &address))
            continue;
        code_footprint_add(footprint, address);
        code_footprint_add(footprint, address + last_start(span));
    }
    return code_map_make(symtab, footprint);
}

void span_functions_add(struct arena *arena, struct machine *machine, const struct file_spans *from,
                        size_t total, function_cost_vec *functions)
{
    struct symtab symtab;
    struct division division = {.total = total};
    const bool has_names = mapped_file_open(from->file, arena, machine, &symtab);
    if (has_names) {
        division.file = symtab.file;
        division.map = map_functions(&symtab, &from->spans);
        division.named = arena_array(&symtab.scratch, struct sums, division.map.count);
    }
    vec_each (span, &from->spans)
        add_span(&division, span);
    for (size_t i = 0; i < division.map.count; i++)
        if (division.named[i].instructions)
            vec_push(arena, functions,
                     named_cost_of(arena, from->file, &division.named[i], division.map.items[i].symbol));
    if (division.unnamed.instructions)
        vec_push(arena, functions, cost_of(from->file, &division.unnamed));
    if (has_names)
        symtab_close(&symtab);
}
