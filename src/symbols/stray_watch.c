#include "symbols/stray_watch.h"

#include <string.h>
#include <sys/param.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "base/utf8.h"
#include "symbols/mapped_file.h"
#include "symbols/usdt.h"

enum finding { FILE_LACKS_IT, FILE_IS_PROBED, FILE_IS_STRAY, FILE_IS_GONE };

struct stray_watch {
    struct arena *arena;
    struct machine *machine;
    const char *name;
    bool is_function;
    loaded_file_vec probed;
    struct map findings; // by a file's version and role
    int_vec unbound;     // processes that have loaded no function of that name since their exec
    const char *gap;
};

struct stray_watch *stray_watch_new(struct arena *arena, struct machine *machine, const char *name,
                                    bool is_function, loaded_file_vec probed)
{
    const struct stray_watch watch = {
        .arena = arena, .machine = machine, .name = name, .is_function = is_function, .probed = probed};
    return arena_copy(arena, &watch, 1, sizeof watch);
}

static bool is_of_one_file(const struct mapping *a, const struct mapping *b)
{
    return a->inode == b->inode && a->device == b->device;
}

static bool is_as_loaded(const char *path, const struct load *load, struct stat *status)
{
    const int64_t loaded_ns = load->time_ns - clock_now_ns() + clock_read_ns(CLOCK_REALTIME);
    // The first alone may be set to any time, and the second alone changes with a new link or mode.
    return stat(path, status) == 0 && mapped_inode_is(load->mapping.inode, status) &&
           MIN(clock_ns_of(status->st_mtim), clock_ns_of(status->st_ctim)) <= loaded_ns;
}

// A path that leads to the file, or NULL. Its own is under the process's root; for one that has gone, the
// target's root and xstat's are tried. A file that has no path any more is reached through its mapping.
static const char *locate(struct arena *arena, const struct stray_watch *watch, const struct load *load,
                          struct stat *status)
{
    const struct loaded_file *known = watch->probed.items[0];
    const size_t root_length =
        text_ends_with(known->home, known->name) ? strlen(known->home) - strlen(known->name) : 0;
    const char *const paths[] = {
        load->mapping.path, arena_printf(arena, "%.*s%s", (int)root_length, known->home, load->mapping.path),
        arena_printf(arena, "/proc/%d/root%s", load->pid, load->mapping.path)};
    for (size_t i = 0; i < LENGTH(paths); i++)
        if (is_as_loaded(paths[i], load, status))
            return paths[i];
    const mapping_vec mappings = process_mappings(arena, load->pid);
    vec_each (mapping, &mappings) {
        if (!is_of_one_file(mapping, &load->mapping))
            continue;
        const char *link = process_mapping_link(arena, load->pid, mapping);
        return stat(link, status) == 0 ? link : NULL;
    }
    return NULL;
}

static bool has_usdt(const struct stray_watch *watch, const char *path)
{
    struct arena scratch = {0};
    struct elf_file *file = elf_file_open(watch->machine, path);
    const usdt_site_vec sites = file ? usdt_sites(&scratch, file) : (usdt_site_vec){0};
    bool has_it = false;
    vec_each (site, &sites)
        has_it |= text_equal(site->name, watch->name);
    elf_file_close(file);
    arena_free(&scratch);
    return has_it;
}

static bool may_have_function(const struct stray_watch *watch, const char *path, bool is_program)
{
    return symbol_file_has_function(watch->machine, path, watch->name, is_program) ||
           (is_program && symbol_file_is_library(watch->probed.items[0]->name) &&
            symbol_file_is_nameless(watch->machine, path));
}

static enum finding examine(const struct stray_watch *watch, const char *path, const struct stat *status,
                            bool is_program)
{
    vec_each (file, &watch->probed)
        if (loaded_file_is(*file, path, status))
            return FILE_IS_PROBED;
    if (watch->is_function ? may_have_function(watch, path, is_program) : has_usdt(watch, path))
        return FILE_IS_STRAY;
    // It may have gone just before it was opened.
    struct stat again;
    return stat(path, &again) == 0 && file_is_one_inode(&again, status) ? FILE_LACKS_IT : FILE_IS_GONE;
}

static enum finding finding_for(struct arena *scratch, struct stray_watch *watch, const struct load *load)
{
    vec_each (file, &watch->probed)
        if ((*file)->status.st_dev == load->mapping.device && (*file)->status.st_ino == load->mapping.inode)
            return FILE_IS_PROBED;
    struct stat status;
    const char *path = locate(scratch, watch, load, &status);
    if (!path)
        return FILE_IS_GONE;
    if (!S_ISREG(status.st_mode))
        return FILE_LACKS_IT;
    const uint64_t key[] = {status.st_dev, status.st_ino, (uint64_t)clock_ns_of(status.st_ctim),
                            load->is_program};
    const size_t known = map_find(&watch->findings, key, sizeof key);
    if (known != NO_INDEX)
        return (enum finding)known;
    const enum finding finding = examine(watch, path, &status, load->is_program);
    if (finding != FILE_IS_GONE)
        map_intern(watch->arena, &watch->findings, key, sizeof key, finding);
    return finding;
}

// Whether the process is seen with this file and no probed one, as after a dlclose.
static bool is_without_probes(struct arena *scratch, const struct stray_watch *watch, const struct load *load)
{
    const mapping_vec mappings = process_mappings(scratch, load->pid);
    bool has_it = false;
    vec_each (mapping, &mappings) {
        has_it |= is_of_one_file(mapping, &load->mapping);
        vec_each (file, &watch->probed)
            if (mapped_inode_is(mapping->inode, &(*file)->status))
                return false;
    }
    return has_it;
}

static int *find_unbound(const struct stray_watch *watch, pid_t pid)
{
    vec_each (other, &watch->unbound)
        if (*other == pid)
            return other;
    return NULL;
}

static void drop_unbound(struct stray_watch *watch, pid_t pid)
{
    int *unbound = find_unbound(watch, pid);
    if (unbound)
        *unbound = watch->unbound.items[--watch->unbound.count];
}

// A function's name means the first that a process loads, but a USDT probe is the sum over all files.
void stray_watch_loaded(struct stray_watch *watch, const struct load *load)
{
    if (watch->gap)
        return;
    struct arena scratch = {0};
    const enum finding finding = finding_for(&scratch, watch, load);
    const bool is_bound = watch->is_function && !load->is_program && !find_unbound(watch, load->pid);
    const char *path = utf8_repair(&scratch, load->mapping.path);
    if (finding == FILE_IS_STRAY && (!is_bound || is_without_probes(&scratch, watch, load)))
        watch->gap = arena_printf(watch->arena, "%.600s was loaded, which may have its own %s", path,
                                  watch->is_function ? "function of that name" : "sites for it");
    if (finding == FILE_IS_GONE && !is_bound)
        watch->gap =
            arena_printf(watch->arena, "%.600s had run, and was gone before xstat could read it", path);
    arena_free(&scratch);
    drop_unbound(watch, load->pid);
    if (watch->is_function && !is_bound && finding == FILE_LACKS_IT)
        vec_push(watch->arena, &watch->unbound, load->pid);
}

void stray_watch_exited(struct stray_watch *watch, pid_t pid)
{
    drop_unbound(watch, pid);
}

void stray_watch_lost_track(struct stray_watch *watch)
{
    if (!watch->gap)
        watch->gap = "xstat had fallen behind in checking the files that were loaded";
}

const char *stray_watch_gap(const struct stray_watch *watch)
{
    return watch->gap;
}
