#include "engine/attribution.h"

#include <string.h>
#include <sys/param.h>

#include "event/modifiers.h"
#include "symbols/demangle.h"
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

static function_cost_vec sum_by_function(const struct attribution *from, const char *const *names)
{
    struct arena *arena = from->arena;
    function_cost_vec functions = {0};
    struct map index = {0};
    size_t slot = 0;
    for (size_t i = 0; i < from->hits->count; i++) {
        const struct hit *hit = &from->hits->items[i];
        // An exact profile has a hit for each instruction, and neighbours mostly share their function.
        if (!i || names[i] != names[i - 1] || hit->file != hit[-1].file || hit->context != hit[-1].context) {
            const char *key =
                arena_printf(arena, "%zx %x %s", hit->file, hit->context, names[i] ? names[i] : "");
            slot = map_intern_string(arena, &index, key, functions.count);
        }
        if (slot >= functions.count)
            vec_push(arena, &functions,
                     {.name = names[i], .file = file_of(from, hit), .context = hit->context});
        functions.items[slot].hits += hit->samples;
        functions.items[slot].weight += hit->period;
        functions.items[slot].latency += hit->latency;
    }
    vec_sort(&functions, heaviest_first);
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

// Kernel names are slow to read, so they are read only if the kernel as a whole would be among the top.
static function_cost_vec name_functions(const struct attribution *from, size_t top)
{
    struct arena *arena = from->arena;
    const char **names = arena_array(arena, const char *, from->hits->count);
    struct batch *by_file = arena_array(arena, struct batch, from->files->count), in_kernel = {0};
    for (size_t i = 0; i < from->hits->count; i++) {
        const struct hit *hit = &from->hits->items[i];
        if (hit->file == NO_INDEX && hit->context != CONTEXT_KERNEL)
            continue;
        struct batch *batch = hit->file == NO_INDEX ? &in_kernel : &by_file[hit->file];
        vec_push(arena, &batch->hits, i);
        vec_push(arena, &batch->queries, {.place = hit->offset});
    }
    for (size_t i = 0; i < from->files->count; i++) {
        const struct mapped_file *file = &from->files->items[i];
        if (!by_file[i].hits.count || file->has_no_names)
            continue;
        names_in_file(arena, from->machine, file->path, file->inode, &by_file[i].queries);
        store_names(&by_file[i], names);
    }
    const function_cost_vec functions = sum_by_function(from, names);
    if (!in_kernel.hits.count || !kernel_is_among(&functions, top))
        return functions;
    names_in_kernel(arena, from->machine, &in_kernel.queries);
    store_names(&in_kernel, names);
    return sum_by_function(from, names);
}

struct profile *attribution_make(const struct attribution *from, size_t top)
{
    struct profile *profile = arena_new(from->arena, struct profile);
    function_cost_vec *functions = &profile->functions;
    *functions = name_functions(from, top);
    vec_each (function, functions) {
        profile->hits += function->hits;
        profile->weight += function->weight;
    }
    // Counts that were taken back can leave a function with none.
    while (functions->count && !vec_last(functions)->hits)
        functions->count--;
    functions->count = MIN(functions->count, top);
    vec_each (function, functions)
        if (function->name)
            function->name = demangle(from->arena, function->name, false);
    return profile;
}

void attribution_note_missing_names(const struct profile *profile, struct notes *notes)
{
    vec_each (function, &profile->functions) {
        if (function->name)
            continue;
        if (function->context == CONTEXT_KERNEL)
            notes_add(
                notes,
                "Kernel functions have no names: /proc/kallsyms shows you no addresses. Run xstat as root.");
        else if (function->file[0] == '/' && function->weight >= MAX(profile->weight, 1) / 100)
            notes_add(notes, "Some %s in %s have no name: it is stripped, damaged or gone.",
                      profile->is_exact ? "functions" : "samples", function->file);
    }
}
