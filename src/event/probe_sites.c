#include "event/probe_sites.h"

#include "base/text.h"
#include "symbols/probe_place.h"
#include "symbols/usdt.h"

struct function_search {
    struct machine *machine;
    const char *name;
    loaded_file_vec found_in;
    probe_site_vec *sites;
    struct error *error;
};

static bool check_countable(const struct symbol_site *site, struct error *error)
{
    if (site->is_ifunc) {
        error_set(error, "%.200s is an IFUNC: each process picks one of several functions for it",
                  site->name);
        return remedy(error, "name the one that is picked, which --profile shows if the file has symbols");
    }
    if (site->is_conditional) {
        error_set(error,
                  "%.200s may branch back to its first instruction, which a probe would take for a call",
                  site->name);
        return remedy(error, "count a function that calls it; or, in a command, add --simulate");
    }
    return true;
}

static bool add_function(struct function_search *search, const struct loaded_file *file,
                         const struct symbol_site *first)
{
    struct arena *arena = search->machine->arena;
    const size_t count = search->found_in.count;
    loaded_add_once(arena, &search->found_in, file);
    if (search->found_in.count == count)
        return true;
    struct probe_site probe = {.file = file, .may_be_inlined = !symbol_is_reachable(search->machine, first)};
    for (const struct symbol_site *site = first; site; site = site->next) {
        probe.subtracts = site->is_reentry;
        if (!check_countable(site, search->error) ||
            !probe_place_choose(search->machine, site, &probe.position, search->error))
            return false;
        vec_push(arena, search->sites, probe);
    }
    return true;
}

static string_vec paths_of(struct arena *arena, const loaded_file_vec *files)
{
    string_vec paths = {0};
    vec_each (file, files)
        vec_push(arena, &paths, (*file)->path);
    return paths;
}

// Succeeds, and adds nothing, if none of the files has it.
static bool search_image(struct function_search *search, const loaded_file_vec *files, bool is_ordered)
{
    const string_vec paths = paths_of(search->machine->arena, files);
    struct symbol_site site;
    if (!symbol_find_function(search->machine, &paths, is_ordered, search->name, &site, search->error))
        return false;
    vec_each (file, files)
        if ((*file)->path == site.path)
            return add_function(search, *file, &site);
    return true;
}

static bool not_found(const struct function_search *search, const loaded_file_vec *files)
{
    const string_vec paths = paths_of(search->machine->arena, files);
    return symbol_explain_absence(search->machine, &paths, search->name, search->error);
}

static bool search_processes(struct function_search *search, const struct loaded_scope *scope)
{
    image_vec images = {0};
    if (!loaded_scope_is_machine(scope) && !loaded_images(search->machine, scope, &images, search->error))
        return false;
    if (!images.count) {
        if (scope->cgroups.count)
            error_set(search->error, "the cgroup %.200s has no processes to look for '%.200s' in",
                      scope->cgroups.items[0], search->name);
        else
            error_set(search->error, "there is no one program to look for '%.200s' in", search->name);
        return remedy(search->error, "write calls:%.200s@FILE, with a path, a program, a library or 'kernel'",
                      search->name);
    }
    vec_each (image, &images)
        if (!search_image(search, image, scope->command.command != NULL))
            return false;
    return search->sites->count || not_found(search, images.items);
}

// Versions of one file are summed, so none that is in use may be left out. Files of different names are not.
static bool check_versions(const struct function_search *search, const loaded_file_vec *files)
{
    const struct loaded_file *first = search->found_in.items[0];
    vec_each (file, files) {
        bool has_it = false;
        vec_each (found, &search->found_in)
            has_it |= *found == *file;
        const bool is_version = text_equal(text_basename((*file)->name), text_basename(first->name));
        if (is_version && !has_it && (*file)->is_mapped)
            return not_found(search, &(loaded_file_vec){.items = file, .count = 1});
        if (has_it && !is_version) {
            error_set(search->error, "'%.200s' is ambiguous: both %s and %s have it", search->name,
                      first->name, (*file)->name);
            return remedy(search->error, "give the file's whole name, or its path");
        }
    }
    return true;
}

bool probe_sites_of_function(struct resolver *resolver, const char *name, const char *file,
                             probe_site_vec *sites, struct error *error)
{
    struct function_search search = {
        .machine = resolver->machine, .name = name, .sites = sites, .error = error};
    loaded_file_vec files;
    if (!file)
        return search_processes(&search, &resolver->probed);
    if (!loaded_files(resolver->machine, &resolver->probed, file, &files, error))
        return false;
    vec_each (one, &files)
        if (!search_image(&search, &(loaded_file_vec){.items = one, .count = 1}, true))
            return false;
    return search.found_in.count ? check_versions(&search, &files) : not_found(&search, &files);
}

// A linker that folds identical functions leaves several notes for one site.
static void add_site_once(struct arena *arena, probe_site_vec *sites, struct probe_site site)
{
    vec_each (other, sites)
        if (other->file == site.file && other->position == site.position)
            return;
    vec_push(arena, sites, site);
}

// A site that cannot be trusted gets position 0.
static void add_usdt(struct machine *machine, const struct loaded_file *file, struct map *index,
                     usdt_probe_vec *probes)
{
    struct arena *arena = machine->arena;
    struct elf_file *elf = elf_file_open(machine, file->path);
    const usdt_site_vec notes = elf ? usdt_sites(arena, elf) : (usdt_site_vec){0};
    vec_each (note, &notes) {
        const size_t at = map_intern_string(arena, index, note->name, probes->count);
        if (at == probes->count)
            vec_push(arena, probes, {.name = note->name});
        struct probe_site site = {.file = file};
        site.semaphore = note->semaphore ? elf_file_offset_of(elf, note->semaphore) : 0;
        if (probe_place_is_nop(elf, note->address) && (site.semaphore || !note->semaphore))
            site.position = elf_file_offset_of(elf, note->address);
        add_site_once(arena, &probes->items[at].sites, site);
    }
    elf_file_close(elf);
}

static int by_name(const void *a, const void *b)
{
    return text_compare(&((const struct usdt_probe *)a)->name, &((const struct usdt_probe *)b)->name);
}

bool probe_sites_of_usdt(struct resolver *resolver, const char *file, usdt_probe_vec *probes,
                         struct error *error)
{
    loaded_file_vec files;
    struct map index = {0};
    *probes = (usdt_probe_vec){0};
    if (!loaded_files(resolver->machine, &resolver->probed, file, &files, error))
        return false;
    vec_each (one, &files)
        add_usdt(resolver->machine, *one, &index, probes);
    vec_sort(probes, by_name);
    return true;
}

loaded_file_vec probe_sites_files(struct arena *arena, const probe_site_vec *sites)
{
    loaded_file_vec files = {0};
    vec_each (site, sites)
        loaded_add_once(arena, &files, site->file);
    return files;
}

const char *probe_sites_file_names(struct arena *arena, const probe_site_vec *sites)
{
    const loaded_file_vec files = probe_sites_files(arena, sites);
    return loaded_names(arena, &files);
}
