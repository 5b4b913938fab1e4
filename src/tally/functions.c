#include "tally/functions.h"

#include <math.h>
#include <sys/param.h>

#include "base/real.h"
#include "base/text.h"
#include "base/utf8.h"
#include "symbols/outline.h"
#include "symbols/pieces.h"

// Names are made valid UTF-8 here, so that they equal their stored form.
static size_t file_of(struct arena *arena, struct function_sums *sums, const struct function_cost *function)
{
    const char *name = text_basename(function->file);
    const char *build_id = function->origin ? function->origin->build_id : NULL;
    const size_t slot = map_intern_string(arena, &sums->by_file, name, sums->files.count);
    if (slot == sums->files.count)
        vec_push(
            arena, &sums->files,
            {.name = utf8_repair(arena, name), .build_id = build_id ? arena_strdup(arena, build_id) : NULL});
    struct function_file *file = &sums->files.items[slot];
    if (!text_equal(file->build_id, build_id))
        file->build_id = NULL;
    file->is_stripped |= function->origin && function->origin->is_stripped;
    return slot;
}

static struct function_sum *sum_of(struct arena *arena, struct arena *scratch, struct function_sums *sums,
                                   const struct function_cost *function)
{
    const size_t file = file_of(arena, sums, function);
    const char *symbol = arena_printf(scratch, "%zx %s", file, function->name ? function->name : "");
    size_t slot = map_find_string(&sums->by_symbol, symbol);
    if (slot != NO_INDEX)
        return &sums->functions.items[slot];
    const char *name = FUNCTION_UNNAMED;
    // Not every engine, nor an older baseline, tells the stubs apart.
    if (function->name && !outline_names_stub(function->name))
        name = utf8_repair(scratch, pieces_function_name(scratch, function->name));
    slot = map_intern_string(arena, &sums->by_name, arena_printf(scratch, "%zx %s", file, name),
                             sums->functions.count);
    if (slot == sums->functions.count)
        vec_push(arena, &sums->functions, {.name = arena_strdup(arena, name), .file = file});
    map_intern_string(arena, &sums->by_symbol, symbol, slot);
    return &sums->functions.items[slot];
}

// Welford's method, which keeps equal counts exact.
static void end_run(struct function_sums *sums)
{
    sums->facts.runs++;
    vec_each (function, &sums->functions) {
        const double step = function->in_run - function->mean;
        function->mean += step / (double)sums->facts.runs;
        function->squared_deviations += step * (function->in_run - function->mean);
        function->in_run = 0;
    }
}

void function_sums_add_run(struct arena *arena, struct function_sums *sums, const struct profile *profile)
{
    sums->has_gap |= !profile || !profile->keeps_table;
    if (!profile || sums->has_gap)
        return;
    if (!sums->facts.event)
        sums->facts = (struct function_table){.event = utf8_repair(arena, profile->event),
                                              .is_time = profile->is_time,
                                              .is_exact = profile->is_exact};
    sums->hits += (double)profile->hits;
    sums->weight += (double)profile->weight;
    struct arena scratch = {0};
    vec_each (function, &profile->functions) {
        struct function_sum *sum = sum_of(arena, &scratch, sums, function);
        sum->in_run += (double)function->weight;
        sum->calls += function->has_calls ? (double)function->calls : NAN;
    }
    arena_free(&scratch);
    end_run(sums);
}

static double spread_of(const struct function_sum *function, double runs)
{
    return function->squared_deviations > 0 ? MATH(sqrt)(function->squared_deviations / (runs - 1)) : 0;
}

const struct function_table *function_sums_table(struct arena *arena, const struct function_sums *sums)
{
    if (sums->has_gap || !sums->facts.runs)
        return NULL;
    struct function_table *table = arena_copy(arena, &sums->facts, 1, sizeof sums->facts);
    const double runs = (double)table->runs;
    table->sample_weight = MAX(sums->weight / MAX(sums->hits, 1), 1);
    vec_each (file, &sums->files)
        vec_push(arena, &table->files, *file);
    vec_each (function, &sums->functions)
        vec_push(arena, &table->files.items[function->file].functions,
                 {function->name, function->mean, spread_of(function, runs), function->calls / runs});
    return table;
}
