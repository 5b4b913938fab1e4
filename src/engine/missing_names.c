#include "engine/missing_names.h"

#include <errno.h>
#include <string.h>
#include <sys/param.h>

#include "base/text.h"
#include "engine/debuginfod.h"
#include "event/modifiers.h"
#include "result/functions.h"
#include "symbols/debug_package.h"

struct missing_names {
    struct arena *arena;
    struct map by_build_id, explained; // the second has paths
    struct map not_served;             // the build ids that no server has
    string_vec debug_paths;            // by build; NULL if it has none
    bool has_given_up;                 // on the servers
};

struct missing_names *missing_names_new(struct arena *arena)
{
    return arena_copy(arena, &(struct missing_names){.arena = arena}, 1, sizeof(struct missing_names));
}

static bool lacks_name(const struct function_cost *function)
{
    return !function->name || function_is_address(function->name);
}

static uint64_t weight_without_names(const function_cost_vec *functions, size_t top, const char *file)
{
    uint64_t weight = 0;
    for (size_t i = 0; i < MIN(top, functions->count); i++)
        if (lacks_name(&functions->items[i]) && text_equal(functions->items[i].file, file))
            weight += functions->items[i].weight;
    return weight;
}

static void note_failure(struct notes *notes, int failure)
{
    if (failure == EINTR)
        notes_add(notes, "The download of symbols was interrupted.");
    else if (failure == ELIBACC)
        notes_add(notes, "No symbols were downloaded: DEBUGINFOD_URLS needs libdebuginfod.so.1.");
    else
        notes_add(notes, "Symbols could not be downloaded from DEBUGINFOD_URLS: %s.", strerror(failure));
}

// A server that is down may take long to say so, and is not asked again.
static const char *download(const struct setup *setup, const struct mapped_file *file)
{
    struct missing_names *known = setup->profiling.missing_names;
    const char *path = NULL;
    if (known->has_given_up)
        return NULL;
    const int failure = debuginfod_fetch(known->arena, file->build_id, text_basename(file->path), &path);
    if (failure == ENOENT)
        map_intern_string(known->arena, &known->not_served, file->build_id, 0);
    if (failure && failure != ENOENT) {
        known->has_given_up = failure != EFBIG;
        note_failure(setup->notes, failure);
    }
    return path;
}

// The first run that a build is in decides, lest one function have two names in a series.
static const char *debug_path_of(const struct setup *setup, const struct mapped_file *file, bool is_wanted)
{
    struct missing_names *known = setup->profiling.missing_names;
    const size_t build =
        map_intern_string(known->arena, &known->by_build_id, file->build_id, known->debug_paths.count);
    if (build == known->debug_paths.count)
        vec_push(known->arena, &known->debug_paths, is_wanted ? download(setup, file) : NULL);
    return known->debug_paths.items[build];
}

bool missing_names_fetch(const struct setup *setup, const function_cost_vec *functions)
{
    const struct profiling *profiling = &setup->profiling;
    bool has_found = false;
    if (!debuginfod_is_asked_for())
        return false;
    for (size_t i = 0; i < functions->count; i++) {
        struct mapped_file *file = functions->items[i].origin;
        if (!file || !file->is_stripped || !file->build_id || !lacks_name(&functions->items[i]))
            continue;
        file->debug_path = debug_path_of(setup, file, profiling->keeps_table || i < profiling->top);
        has_found |= file->debug_path != NULL;
    }
    return has_found;
}

bool missing_names_matter(const struct profile *profile, const char *file)
{
    const uint64_t weight = weight_without_names(&profile->functions, profile->top, file);
    return weight && weight >= profile->weight / 100;
}

static void note_stripped(const struct setup *setup, const struct mapped_file *file)
{
    const char *package = debug_package_of(setup->machine->arena, setup->machine, file);
    if (package)
        notes_add(setup->notes, "%s is stripped; for its functions' names, install %s%s.", file->path,
                  package, debuginfod_is_asked_for() ? "" : " or set DEBUGINFOD_URLS");
    else
        notes_add(setup->notes, "%s is stripped; for its functions' names, use a build that has symbols.",
                  file->path);
    if (file->build_id &&
        map_find_string(&setup->profiling.missing_names->not_served, file->build_id) != NO_INDEX)
        notes_add(setup->notes, "No server of DEBUGINFOD_URLS has the symbols of %s.", file->path);
}

static void note_file(const struct setup *setup, const struct profile *profile,
                      const struct function_cost *function)
{
    if (function->origin && function->origin->is_stripped)
        note_stripped(setup, function->origin);
    else if (function->file[0] == '/' && !function->name)
        notes_add(setup->notes, "Some %s in %s have no name: it is stripped, damaged or gone.",
                  profile->is_exact ? "functions" : "samples", function->file);
    else if (text_equal(function->file, PROFILE_NO_FILE))
        notes_add(setup->notes, "Generated code has no names under --simulate; a sampled --profile reads a "
                                "JIT's /tmp/perf-PID.map.");
}

void missing_names_note(const struct setup *setup, const struct profile *profile)
{
    struct missing_names *known = setup->profiling.missing_names;
    struct arena scratch = {0};
    struct map weighed = {0};
    for (size_t i = 0; i < MIN(profile->top, profile->functions.count); i++) {
        const struct function_cost *function = &profile->functions.items[i];
        if (!lacks_name(function) || !map_add_string(&scratch, &weighed, function->file))
            continue;
        if (function->context == CONTEXT_KERNEL) {
            notes_add(
                setup->notes,
                "Kernel functions have no names: /proc/kallsyms shows you no addresses. Run xstat as root.");
        } else if (map_find_string(&known->explained, function->file) == NO_INDEX &&
                   missing_names_matter(profile, function->file)) {
            map_intern_string(known->arena, &known->explained, function->file, 0);
            note_file(setup, profile, function);
        }
    }
    arena_free(&scratch);
}
