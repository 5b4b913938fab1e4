#include "symbols/stray_watch.h"

#include <string.h>
#include <unistd.h>

#include "base/text.h"
#include "symbols/usdt.h"

enum finding { FILE_LACKS_IT, FILE_IS_PROBED, FILE_IS_STRAY };

struct stray_watch {
    struct arena *arena;
    struct machine *machine;
    const char *name;
    bool is_function;
    loaded_file_vec probed;
    struct map findings; // by a file's version and role
    int_vec unbound;     // processes that have loaded no function of that name since their exec
    const char *found;
};

struct stray_watch *stray_watch_new(struct arena *arena, struct machine *machine, const char *name,
                                    bool is_function, loaded_file_vec probed)
{
    const struct stray_watch watch = {
        .arena = arena, .machine = machine, .name = name, .is_function = is_function, .probed = probed};
    return arena_copy(arena, &watch, 1, sizeof watch);
}

// The path is under the process's root. One that has gone is taken to have had the target's.
static const char *locate(struct arena *arena, const struct stray_watch *watch, pid_t pid, const char *path)
{
    const char *rooted = arena_printf(arena, "/proc/%d/root%s", pid, path);
    if (access(rooted, F_OK) == 0)
        return rooted;
    const struct loaded_file *known = watch->probed.items[0];
    const size_t root_length =
        text_ends_with(known->home, known->name) ? strlen(known->home) - strlen(known->name) : 0;
    return arena_printf(arena, "%.*s%s", (int)root_length, known->home, path);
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
    const bool has_it =
        watch->is_function ? may_have_function(watch, path, is_program) : has_usdt(watch, path);
    return has_it ? FILE_IS_STRAY : FILE_LACKS_IT;
}

static enum finding finding_for(struct stray_watch *watch, const char *path, bool is_program)
{
    struct stat status;
    if (stat(path, &status) < 0 || !S_ISREG(status.st_mode))
        return FILE_LACKS_IT;
    const uint64_t key[] = {status.st_dev, status.st_ino, (uint64_t)status.st_ctim.tv_sec,
                            (uint64_t)status.st_ctim.tv_nsec, is_program};
    size_t finding = map_find(&watch->findings, key, sizeof key);
    if (finding == NO_INDEX)
        finding = map_intern(watch->arena, &watch->findings, key, sizeof key,
                             examine(watch, path, &status, is_program));
    return (enum finding)finding;
}

static int *find_unbound(const struct stray_watch *watch, pid_t pid)
{
    vec_each (other, &watch->unbound)
        if (*other == pid)
            return other;
    return NULL;
}

void stray_watch_exited(struct stray_watch *watch, pid_t pid)
{
    int *unbound = find_unbound(watch, pid);
    if (unbound)
        *unbound = watch->unbound.items[--watch->unbound.count];
}

// A function's name means the first that a process loads, but a USDT probe is the sum over all files.
void stray_watch_mapped(struct stray_watch *watch, pid_t pid, const char *path, bool is_program)
{
    if (watch->found || (watch->is_function && !is_program && !find_unbound(watch, pid)))
        return;
    struct arena scratch = {0};
    const enum finding finding = finding_for(watch, locate(&scratch, watch, pid, path), is_program);
    arena_free(&scratch);
    if (finding == FILE_IS_STRAY)
        watch->found = arena_strdup(watch->arena, path);
    stray_watch_exited(watch, pid);
    if (watch->is_function && finding == FILE_LACKS_IT)
        vec_push(watch->arena, &watch->unbound, pid);
}

const char *stray_watch_found(const struct stray_watch *watch)
{
    return watch->found;
}
