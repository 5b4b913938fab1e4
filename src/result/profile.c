#include "result/profile.h"

#include <math.h>
#include <string.h>
#include <sys/param.h>

#include "base/text.h"
#include "event/demangle.h"
#include "result/names.h"

struct function {
    const char *name; // or NULL
    size_t file;
    unsigned context;
    uint64_t samples, period, latency;
};

typedef VEC(struct function) function_vec;

static function_vec sum_by_function(struct arena *arena, const struct sample_table *table,
                                    const char *const *names)
{
    function_vec functions = {0};
    struct map index = {0};
    for (size_t i = 0; i < table->hits.count; i++) {
        const struct hit *hit = &table->hits.items[i];
        const char *key = arena_printf(arena, "%zx %x %s", hit->file, hit->context, names[i] ? names[i] : "");
        const size_t slot = map_intern_string(arena, &index, key, functions.count);
        if (slot >= functions.count)
            vec_push(arena, &functions, {.name = names[i], .file = hit->file, .context = hit->context});
        functions.items[slot].samples += hit->samples;
        functions.items[slot].period += hit->period;
        functions.items[slot].latency += hit->latency;
    }
    return functions;
}

static int heaviest_first(const void *left, const void *right)
{
    const struct function *a = left, *b = right;
    return a->period != b->period ? ORDER(b->period, a->period)
                                  : strcmp(a->name ? a->name : "", b->name ? b->name : "");
}

static int by_offset(const void *a, const void *b, void *hits)
{
    return ORDER(((const struct hit *)hits)[*(const size_t *)a].offset,
                 ((const struct hit *)hits)[*(const size_t *)b].offset);
}

// Kernel names are slow to read, so they are read only if the kernel as a whole would be among the top.
static function_vec name_functions(struct machine *machine, const struct sample_table *table, size_t top)
{
    struct arena *arena = machine->arena;
    const char **names = arena_array(arena, const char *, table->hits.count);
    index_vec *by_file = arena_array(arena, index_vec, table->files.count), in_kernel = {0};
    for (size_t i = 0; i < table->hits.count; i++) {
        const struct hit *hit = &table->hits.items[i];
        if (hit->file != NO_INDEX || hit->context == CONTEXT_KERNEL)
            vec_push(arena, hit->file == NO_INDEX ? &in_kernel : &by_file[hit->file], i);
    }
    for (size_t i = 0; i < table->files.count; i++)
        if (by_file[i].count)
            names_in_file(machine, table, &by_file[i], names);
    function_vec functions = sum_by_function(arena, table, names);
    vec_sort(&functions, heaviest_first);
    for (size_t i = 0; i < MIN(top, functions.count); i++) {
        if (functions.items[i].context != CONTEXT_KERNEL || !in_kernel.count)
            continue;
        qsort_r(in_kernel.items, in_kernel.count, sizeof *in_kernel.items, by_offset, table->hits.items);
        names_in_kernel(machine, table, &in_kernel, names);
        functions = sum_by_function(arena, table, names);
        vec_sort(&functions, heaviest_first);
        break;
    }
    return functions;
}

static struct row function_row(struct arena *arena, const struct sample_table *table,
                               const struct function *function, uint64_t total)
{
    const struct function_details details = {
        .file = function->file != NO_INDEX           ? table->files.items[function->file].path
                : function->context & CONTEXT_KERNEL ? "[kernel]"
                                                     : "[unknown]",
        .samples = function->samples,
        .latency = table->has_latency ? (double)function->latency / (double)function->samples : NAN,
    };
    const char *name = function->name ? demangle(arena, function->name, false) : "[unknown]";
    return (struct row){
        .kind = ROW_FUNCTION,
        .scope = "all",
        .name = function->name ? name : arena_printf(arena, "%s in %s", name, text_basename(details.file)),
        .perf_name = name,
        .context = context_name(arena, function->context),
        .unit = "%",
        .value = 100 * (double)function->period / (double)MAX(total, 1),
        .noise_percent = NAN,
        .running_percent = NAN,
        .function = arena_copy(arena, &details, 1, sizeof details),
    };
}

void profile_add_rows(struct machine *machine, const struct sample_table *table, size_t top,
                      struct result *result, struct notes *notes)
{
    struct arena *arena = machine->arena;
    struct profile_facts facts = {table->event, table->remark, 0, table->precision, table->has_latency};
    uint64_t total = 0;
    vec_each (hit, &table->hits) {
        facts.samples += hit->samples;
        total += hit->period;
    }
    result->profile = arena_copy(arena, &facts, 1, sizeof facts);
    const function_vec functions = name_functions(machine, table, top);
    for (size_t i = 0; i < MIN(top, functions.count); i++) {
        const struct row row = function_row(arena, table, &functions.items[i], total);
        vec_push(arena, &result->rows, row);
        if (!functions.items[i].name && functions.items[i].context == CONTEXT_KERNEL)
            notes_add(
                notes,
                "Kernel functions have no names: /proc/kallsyms shows you no addresses. Run xstat as root.");
        else if (!functions.items[i].name && row.function->file[0] == '/' && row.value >= 1)
            notes_add(notes, "Some samples in %s have no name: it is stripped, damaged or gone.",
                      row.function->file);
    }
    if (table->remark)
        notes_add(notes, "The profile sampled %s in place of cycles: %s.", table->event, table->remark);
    if (!facts.samples)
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
