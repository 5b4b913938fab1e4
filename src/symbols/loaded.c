#include "symbols/loaded.h"

#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "machine/cgroup.h"
#include "machine/family.h"
#include "machine/page_cache.h"
#include "machine/process.h"
#include "symbols/elf_file.h"
#include "symbols/libraries.h"

#define DELETED " (deleted)"

struct finder {
    struct machine *machine;
    struct arena *arena;
    const struct loaded_scope *scope;
    const char *wanted; // or NULL
    const char *real;   // the file that `wanted` leads to from here, or NULL
    const char *typed;  // the same, before links are followed
    bool is_path;
    struct map index;      // by device and inode
    loaded_file_vec known; // NULL for a file that is not ELF
};

// Containers that share a layer show one file under several device numbers.
bool loaded_file_is(const struct loaded_file *file, const char *path, const struct stat *status)
{
    return file_is_one_inode(&file->status, status) ||
           (file->status.st_size == status->st_size && page_cache_is_shared(file->path, path));
}

// Probed twice, a file would count twice.
static const struct loaded_file *twin_of(const struct finder *finder, const struct loaded_file *file)
{
    vec_each (other, &finder->known)
        if (*other && loaded_file_is(*other, file->path, &file->status))
            return *other;
    return NULL;
}

static bool is_elf(struct machine *machine, const char *path)
{
    struct elf_file *file = elf_file_open(machine, path);
    elf_file_close(file);
    return file != NULL;
}

// NULL unless it is an ELF file.
static const struct loaded_file *intern(struct finder *finder, struct loaded_file file)
{
    if (stat(file.path, &file.status) < 0 || !S_ISREG(file.status.st_mode))
        return NULL;
    const uint64_t key[] = {file.status.st_dev, file.status.st_ino};
    const size_t index = map_intern(finder->arena, &finder->index, key, sizeof key, finder->known.count);
    if (index < finder->known.count)
        return finder->known.items[index];
    const struct loaded_file *kept = twin_of(finder, &file);
    if (!kept && is_elf(finder->machine, file.path)) {
        // The path that was typed may lead through a link, which can be turned to another file.
        if (finder->real && file_is_same(file.home, finder->typed))
            file.home = finder->typed;
        file.name = arena_strdup(finder->arena, file.name);
        file.path = arena_strdup(finder->arena, file.path);
        file.home = arena_strdup(finder->arena, file.home);
        if (stat(file.home, &file.home_status) < 0)
            file.home_status = (struct stat){0};
        kept = arena_copy(finder->arena, &file, 1, sizeof file);
    }
    vec_push(finder->arena, &finder->known, kept);
    return kept;
}

static const struct loaded_file *intern_path(struct finder *finder, const char *path, bool is_mapped)
{
    return intern(finder,
                  (struct loaded_file){.name = path, .path = path, .home = path, .is_mapped = is_mapped});
}

static bool is_wanted(const struct finder *finder, const char *name, bool is_deleted)
{
    if (!finder->wanted || (!finder->is_path && text_starts_with(text_basename(name), finder->wanted)))
        return true;
    // Across the machine a path means xstat's own file and its earlier versions, not every container's.
    if (loaded_scope_is_machine(finder->scope) && !is_deleted)
        return false;
    return text_equal(name, finder->wanted) || text_equal(name, finder->real);
}

// The plainest path to a mapped file.
static const char *path_to(struct arena *arena, pid_t task, const struct mapping *mapping)
{
    const char *exact = process_mapping_link(arena, task, mapping);
    if (file_is_same(exact, mapping->path))
        return mapping->path;
    const char *rooted = arena_printf(arena, "/proc/%d/root%s", task, mapping->path);
    return access(exact, F_OK) < 0 || file_is_same(exact, rooted) ? rooted : exact;
}

// xstat's own path is the better one where it will do, since it outlasts the task.
static const char *home_of(struct arena *arena, pid_t task, const char *name, const char *path)
{
    const char *rooted = arena_printf(arena, "/proc/%d/root%s", task, name);
    return text_equal(path, name) || file_is_same(rooted, name) ? name : rooted;
}

// A main thread that has exited shows no mappings.
static mapping_vec mappings_of(struct arena *arena, pid_t *task)
{
    mapping_vec mappings = process_mappings(arena, *task);
    int_vec threads = {0};
    if (mappings.count || !process_threads(arena, *task, &threads) || threads.count < 2)
        return mappings;
    *task = threads.items[threads.items[0] == *task];
    return process_mappings(arena, *task);
}

static loaded_file_vec files_of_process(struct finder *finder, pid_t task)
{
    struct arena scratch = {0};
    loaded_file_vec files = {0};
    const mapping_vec mappings = mappings_of(&scratch, &task);
    const char *program = arena_printf(&scratch, "/proc/%d/exe", task);
    vec_each (mapping, &mappings) {
        const bool is_deleted = text_ends_with(mapping->path, DELETED);
        const char *name = arena_strndup(&scratch, mapping->path,
                                         strlen(mapping->path) - (is_deleted ? strlen(DELETED) : 0));
        if (!mapping->executable || !is_wanted(finder, name, is_deleted))
            continue;
        const char *path = path_to(&scratch, task, mapping);
        const struct loaded_file *file = intern(
            finder,
            (struct loaded_file){
                .name = name, .path = path, .home = home_of(&scratch, task, name, path), .is_mapped = true});
        const size_t count = files.count;
        loaded_add_once(finder->arena, &files, file);
        if (files.count > count && file_is_same(path, program)) {
            *vec_last(&files) = files.items[0];
            files.items[0] = file;
        }
    }
    arena_free(&scratch);
    return files;
}

static bool files_of_command(struct finder *finder, loaded_file_vec *files, struct error *error)
{
    const struct symbol_scope *command = &finder->scope->command;
    string_vec paths;
    if (!libraries_of_command(finder->machine, command->command, command->will_run, &paths, error))
        return false;
    vec_each (path, &paths)
        if (is_wanted(finder, *path, false))
            loaded_add_once(finder->arena, files, intern_path(finder, *path, true));
    return true;
}

static bool list_processes(const struct finder *finder, int_vec *processes, struct error *error)
{
    *processes = finder->scope->processes;
    vec_each (id, &finder->scope->processes) {
        if (!process_of_thread(*id))
            continue;
        if (finder->scope->with_descendants)
            *processes = family_pids(finder->arena, &finder->scope->processes);
        return true;
    }
    if (processes->count)
        return fail(error, "there is no process or thread %d", processes->items[0]);
    vec_each (cgroup, &finder->scope->cgroups)
        if (!cgroup_add_processes(finder->machine, *cgroup, processes, error))
            return false;
    if (loaded_scope_is_machine(finder->scope) && !process_list_all(finder->arena, processes))
        return fail(error, "cannot list processes: %m");
    return true;
}

static loaded_file_vec successors_of(struct finder *finder, const loaded_file_vec *files)
{
    loaded_file_vec successors = {0};
    vec_each (file, files) {
        const char *home = (*file)->home;
        const struct loaded_file *successor =
            intern(finder, (struct loaded_file){.name = (*file)->name, .path = home, .home = home});
        loaded_add_once(finder->arena, &successors, successor ? successor : *file);
    }
    return successors;
}

// False if it is empty, or was there already.
static bool add_image(struct arena *arena, struct map *seen, image_vec *images, loaded_file_vec files)
{
    const size_t size = files.count * sizeof(void *);
    if (!size || !map_add(arena, seen, files.items, size))
        return false;
    vec_push(arena, images, files);
    return true;
}

static bool find_images(struct finder *finder, image_vec *images, struct error *error)
{
    *images = (image_vec){0};
    if (finder->scope->command.command) {
        vec_push(finder->arena, images, {0});
        return finder->is_path || files_of_command(finder, images->items, error);
    }
    int_vec processes;
    struct map seen = {0};
    if (!list_processes(finder, &processes, error))
        return false;
    vec_each (process, &processes) {
        const loaded_file_vec files = files_of_process(finder, *process);
        if (add_image(finder->arena, &seen, images, files))
            add_image(finder->arena, &seen, images, successors_of(finder, &files));
    }
    return true;
}

bool loaded_images(struct machine *machine, const struct loaded_scope *scope, image_vec *images,
                   struct error *error)
{
    struct finder finder = {.machine = machine, .arena = machine->arena, .scope = scope};
    return find_images(&finder, images, error);
}

// A word is a path if a file of that name is here. Otherwise it may be a program's name.
static void follow_wanted(struct finder *finder)
{
    char real[PATH_MAX];
    const char *wanted = finder->wanted;
    finder->is_path = strchr(wanted, '/') || (access(wanted, F_OK) == 0 && !file_is_folder(wanted));
    const char *path = finder->is_path ? wanted : process_find_program(finder->arena, wanted);
    finder->typed = path;
    if (path && realpath(path, real))
        finder->real = arena_strdup(finder->arena, real);
    // A path through /proc/PID/root has a real path that means another file here, or none.
    if (finder->is_path && !(finder->real && file_is_same(path, finder->real)))
        finder->real = path;
}

// A whole name is no start of a longer one.
static loaded_file_vec best_named(const struct finder *finder, const loaded_file_vec *files)
{
    loaded_file_vec whole = {0};
    vec_each (file, files)
        if (text_equal(text_basename((*file)->name), finder->wanted) ||
            text_equal((*file)->name, finder->real))
            vec_push(finder->arena, &whole, *file);
    return whole.count ? whole : *files;
}

bool loaded_files(struct machine *machine, const struct loaded_scope *scope, const char *wanted,
                  loaded_file_vec *files, struct error *error)
{
    struct finder finder = {.machine = machine, .arena = machine->arena, .scope = scope, .wanted = wanted};
    image_vec images;
    if (wanted)
        follow_wanted(&finder);
    if (!find_images(&finder, &images, error))
        return false;
    *files = (loaded_file_vec){0};
    vec_each (image, &images)
        vec_each (file, image)
            loaded_add_once(finder.arena, files, *file);
    if (!wanted)
        return true;
    if (finder.real)
        loaded_add_once(finder.arena, files, intern_path(&finder, finder.real, false));
    if (!finder.is_path)
        *files = best_named(&finder, files);
    if (files->count)
        return true;
    if (finder.is_path)
        return fail(error, "%.300s is not an ELF file that can be read", wanted);
    error_set(error, "'%.200s' is neither a program nor a library that is loaded", wanted);
    return remedy(error, "give the file's path");
}

void loaded_add_once(struct arena *arena, loaded_file_vec *files, const struct loaded_file *file)
{
    vec_each (other, files)
        if (*other == file)
            return;
    if (file)
        vec_push(arena, files, file);
}

const char *loaded_names(struct arena *arena, const loaded_file_vec *files)
{
    enum { SHOWN = 4 };
    string_vec names = {0};
    vec_each (file, files)
        vec_push(arena, &names,
                 text_ends_with((*file)->path, (*file)->name)
                     ? (*file)->path
                     : arena_printf(arena, "%s as it was loaded", (*file)->name));
    return text_join(arena, &names, ", ", SHOWN);
}
