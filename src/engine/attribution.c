#include "engine/attribution.h"

#include <string.h>
#include <sys/param.h>

#include "base/map.h"
#include "engine/missing_names.h"
#include "event/modifiers.h"
#include "symbols/names.h"

// The hits of one file, or of the kernel.
struct batch {
    index_vec hits;
    name_query_vec queries;
};

static const char *file_of(const struct attribution *from, const struct hit *hit)
{
    if (hit->file != NO_INDEX)
        return from->files->items[hit->file].path;
    return hit->context & CONTEXT_KERNEL ? "[kernel]" : "[unknown]";
}

static int heaviest_first(const void *left, const void *right)
{
    const struct function_cost *a = left, *b = right;
    if (a->weight != b->weight)
        return ORDER(b->weight, a->weight);
    const int by_name = strcmp(a->name ? a->name : "", b->name ? b->name : "");
    return by_name ? by_name : strcmp(a->file, b->file);
}

// Sums those of one key, and puts the heaviest first.
static function_cost_vec merge(struct arena *arena, const function_cost_vec *parts)
{
    struct arena scratch = {0};
    function_cost_vec functions = {0};
    struct map index = {0};
    vec_each (part, parts) {
        const size_t slot =
            map_intern_string(&scratch, &index, function_cost_key(&scratch, part), functions.count);
        if (slot >= functions.count) {
            vec_push(arena, &functions, *part);
            continue;
        }
        struct function_cost *sum = &functions.items[slot];
        sum->has_calls &= part->has_calls;
        sum->calls += part->calls;
        sum->hits += part->hits;
        sum->weight += part->weight;
        sum->latency += part->latency;
    }
    arena_free(&scratch);
    vec_sort(&functions, heaviest_first);
    return functions;
}

static function_cost_vec sum_by_function(const struct attribution *from, const char *const *names)
{
    struct arena scratch = {0};
    function_cost_vec parts = {0};
    vec_each (hit, from->hits)
        vec_push(&scratch, &parts,
                 {.name = names[hit - from->hits->items],
                  .file = file_of(from, hit),
                  .origin = hit->file == NO_INDEX ? NULL : &from->files->items[hit->file],
                  .context = hit->context,
                  .hits = hit->samples,
                  .weight = hit->period,
                  .latency = hit->latency});
    const function_cost_vec functions = merge(from->arena, &parts);
    arena_free(&scratch);
    return functions;
}

static void store_names(const struct batch *batch, const char **names)
{
    for (size_t i = 0; i < batch->hits.count; i++)
        names[batch->hits.items[i]] = batch->queries.items[i].name;
}

static bool kernel_is_among(const function_cost_vec *functions, size_t top)
{
    for (size_t i = 0; i < MIN(top, functions->count); i++)
        if (functions->items[i].context == CONTEXT_KERNEL)
            return true;
    return false;
}

static function_cost_vec name_in_files(const struct attribution *from, const struct batch *by_file,
                                       bool only_downloaded, const char **names)
{
    for (size_t i = 0; i < from->files->count; i++) {
        struct mapped_file *file = &from->files->items[i];
        if (!by_file[i].hits.count || file->has_no_names || (only_downloaded && !file->debug_path))
            continue;
        names_in_file(from->arena, from->setup->machine, file, &by_file[i].queries);
        store_names(&by_file[i], names);
    }
    return sum_by_function(from, names);
}

// Kernel names are slow to read, so they are read only if the kernel as a whole would be among the top, or
// if this run must name them as others do.
static function_cost_vec name_functions(const struct attribution *from, size_t top)
{
    struct arena *arena = from->arena;
    const char **names = arena_array(arena, const char *, from->hits->count);
    struct batch *by_file = arena_array(arena, struct batch, from->files->count), in_kernel = {0};
    for (size_t i = 0; i < from->hits->count; i++) {
        const struct hit *hit = &from->hits->items[i];
        names[i] = hit->name;
        if (hit->file == NO_INDEX && hit->context != CONTEXT_KERNEL)
            continue;
        struct batch *batch = hit->file == NO_INDEX ? &in_kernel : &by_file[hit->file];
        vec_push(arena, &batch->hits, i);
        vec_push(arena, &batch->queries, {.place = hit->offset});
    }
    function_cost_vec functions = name_in_files(from, by_file, false, names);
    if (in_kernel.hits.count && (from->names_all || kernel_is_among(&functions, top))) {
        names_in_kernel(arena, from->setup->machine, &in_kernel.queries);
        store_names(&in_kernel, names);
        functions = sum_by_function(from, names);
    }
    if (top && missing_names_fetch(from->setup, &functions))
        return name_in_files(from, by_file, true, names);
    return functions;
}

static struct profile *profile_of(struct arena *arena, function_cost_vec functions, size_t top)
{
    struct profile *profile = arena_new(arena, struct profile);
    *profile = (struct profile){.top = top, .functions = functions};
    vec_each (function, &functions) {
        profile->hits += function->hits;
        profile->weight += function->weight;
    }
    return profile;
}

struct profile *attribution_make(const struct attribution *from, size_t top)
{
    struct profile *profile = profile_of(from->arena, name_functions(from, top), top);
    profile->keeps_table = top && from->names_all;
    if (!top)
        profile->functions.count = 0;
    return profile;
}

struct profile *attribution_exact(struct arena *arena, const struct setup *setup,
                                  const function_cost_vec *symbols, const char *event)
{
    struct profile *profile = profile_of(arena, merge(arena, symbols), setup->profiling.top);
    profile->event = event;
    profile->is_exact = true;
    profile->keeps_table = setup->profiling.keeps_table;
    return profile;
}
