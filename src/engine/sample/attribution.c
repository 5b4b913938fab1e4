#include "engine/sample/attribution.h"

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

static const char *file_of(const struct sample_table *table, const struct hit *hit)
{
    if (hit->file != NO_INDEX)
        return table->files.items[hit->file].path;
    return hit->context & CONTEXT_KERNEL ? "[kernel]" : "[unknown]";
}

static int heaviest_first(const void *left, const void *right)
{
    const struct function_cost *a = left, *b = right;
    if (a->weight != b->weight)
        return ORDER(b->weight, a->weight);
    return strcmp(a->name ? a->name : "", b->name ? b->name : "");
}

static function_cost_vec sum_by_function(const struct sample_table *table, const char *const *names)
{
    struct arena *arena = table->arena;
    function_cost_vec functions = {0};
    struct map index = {0};
    for (size_t i = 0; i < table->hits.count; i++) {
        const struct hit *hit = &table->hits.items[i];
        const char *key = arena_printf(arena, "%zx %x %s", hit->file, hit->context, names[i] ? names[i] : "");
        const size_t slot = map_intern_string(arena, &index, key, functions.count);
        if (slot >= functions.count)
            vec_push(arena, &functions,
                     {.name = names[i], .file = file_of(table, hit), .context = hit->context});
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
static function_cost_vec name_functions(struct machine *machine, const struct sample_table *table, size_t top)
{
    struct arena *arena = table->arena;
    const char **names = arena_array(arena, const char *, table->hits.count);
    struct batch *by_file = arena_array(arena, struct batch, table->files.count), in_kernel = {0};
    for (size_t i = 0; i < table->hits.count; i++) {
        const struct hit *hit = &table->hits.items[i];
        if (hit->file == NO_INDEX && hit->context != CONTEXT_KERNEL)
            continue;
        struct batch *batch = hit->file == NO_INDEX ? &in_kernel : &by_file[hit->file];
        vec_push(arena, &batch->hits, i);
        vec_push(arena, &batch->queries, {.place = hit->offset});
    }
    for (size_t i = 0; i < table->files.count; i++) {
        if (!by_file[i].hits.count)
            continue;
        const struct mapped_file *file = &table->files.items[i];
        names_in_file(arena, machine, file->path, file->inode, &by_file[i].queries);
        store_names(&by_file[i], names);
    }
    const function_cost_vec functions = sum_by_function(table, names);
    if (!in_kernel.hits.count || !kernel_is_among(&functions, top))
        return functions;
    names_in_kernel(arena, machine, &in_kernel.queries);
    store_names(&in_kernel, names);
    return sum_by_function(table, names);
}

static void note_missing_names(const struct profile *profile, struct notes *notes)
{
    vec_each (function, &profile->functions) {
        if (function->name)
            continue;
        if (function->context == CONTEXT_KERNEL)
            notes_add(
                notes,
                "Kernel functions have no names: /proc/kallsyms shows you no addresses. Run xstat as root.");
        else if (function->file[0] == '/' && function->weight >= MAX(profile->weight, 1) / 100)
            notes_add(notes, "Some samples in %s have no name: it is stripped, damaged or gone.",
                      function->file);
    }
}

static void note_gaps(const struct sample_table *table, struct notes *notes)
{
    if (table->remark)
        notes_add(notes, "The profile sampled %s in place of cycles: %s.", table->event, table->remark);
    if (!table->hits.count)
        notes_add(
            notes,
            "No samples were taken: the run was too short, or the event too rare; -F or -c takes more.");
    if (table->lost)
        notes_add(
            notes,
            "%ju samples were lost because the buffer filled, so shares may be off; lower -F or raise -c.",
            (uintmax_t)table->lost);
    if (table->throttles)
        notes_add(notes,
                  "The kernel throttled sampling %ju times, so shares may be off; lower -F or raise -c.",
                  (uintmax_t)table->throttles);
}

const struct profile *attribution_make(struct machine *machine, const struct sample_table *table, size_t top,
                                       struct notes *notes)
{
    struct profile *profile = arena_new(table->arena, struct profile);
    *profile = (struct profile){.event = table->event,
                                .precision = table->precision,
                                .has_latency = table->has_latency,
                                .functions = name_functions(machine, table, top)};
    vec_each (function, &profile->functions) {
        profile->hits += function->hits;
        profile->weight += function->weight;
    }
    profile->functions.count = MIN(profile->functions.count, top);
    vec_each (function, &profile->functions)
        if (function->name)
            function->name = demangle(table->arena, function->name, false);
    note_missing_names(profile, notes);
    note_gaps(table, notes);
    return profile;
}
