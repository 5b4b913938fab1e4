#include "fetch/install.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/file_tree.h"
#include "base/text.h"
#include "event/table_index.h"
#include "event/tables.h"
#include "fetch/names.h"

bool delivery_has(const struct delivery *delivery, const char *path)
{
    vec_each (file, &delivery->files)
        if (text_equal(file->path, path))
            return true;
    return false;
}

static bool stage_file(const char *path, struct bytes content, struct error *error)
{
    if (!file_tree_write(path, content.data, content.size))
        return fail(error, "cannot write %s: %m", path);
    return !text_ends_with(path, ".json") || table_file_validate(path, error);
}

static bool stage(struct machine *machine, const struct delivery *delivery, const char *staging,
                  struct error *error)
{
    vec_each (file, &delivery->files)
        if (!stage_file(file_join(machine->arena, staging, file->path), file->content, error))
            return false;
    table_event_vec events;
    metric_definition_vec metrics;
    struct tables *tables = tables_new_only(machine, staging);
    if (!tables_check_filled(tables, error) || !tables_all_events(tables, &events, error) ||
        !tables_all_metrics(tables, &metrics, error))
        return false;
    return events.count || metrics.count || fail(error, "the source's files hold no event for this CPU");
}

// Makes the folders above a file, and sees that nothing will stop its rename or lead it elsewhere.
static bool make_way(struct arena *arena, const char *folder, const char *path, struct error *error)
{
    const string_vec parts = text_split(arena, path, "/");
    const char *place = folder;
    vec_each (part, &parts) {
        const char *parent = place;
        const bool is_file = part == vec_last(&parts);
        struct stat status;
        place = file_join(arena, parent, *part);
        if (is_file ? access(parent, W_OK) < 0 : mkdir(place, ACCESSPERMS) < 0 && errno != EEXIST)
            return fail(error, "cannot write into %s: %m", parent);
        if (lstat(place, &status) == 0 && S_ISDIR(status.st_mode) == is_file) {
            error_set(error, "%s is in the way: it is %s", place, is_file ? "a folder" : "a link or a file");
            return remedy(error, "move it out of %s", folder);
        }
    }
    return true;
}

static void remove_outdated(struct arena *arena, const struct delivery *delivery, const char *folder)
{
    vec_each (whole, &delivery->whole_folders) {
        string_vec names;
        file_list(arena, file_join(arena, folder, *whole), &names);
        names = names_of_json_files(arena, names);
        vec_each (name, &names) {
            const char *path = file_join(arena, *whole, *name);
            if (!delivery_has(delivery, path))
                unlink(file_join(arena, folder, path));
        }
    }
}

// Last first, so that a mapfile follows the files that it names.
static bool move_in(struct arena *arena, const struct delivery *delivery, const char *staging,
                    const char *folder, struct error *error)
{
    vec_each (file, &delivery->files)
        if (!make_way(arena, folder, file->path, error))
            return false;
    for (size_t i = delivery->files.count; i-- > 0;) {
        const char *path = delivery->files.items[i].path, *target = file_join(arena, folder, path);
        if (rename(file_join(arena, staging, path), target) < 0)
            return fail(error, "cannot replace %s: %m", target);
    }
    remove_outdated(arena, delivery, folder);
    return true;
}

// The user knows a file by its path in the source, and the staging folder is gone.
static void drop_from_cause(const char *prefix, struct error *error)
{
    char *found = strstr(error->cause, prefix);
    if (found)
        memmove(found, found + strlen(prefix), strlen(found + strlen(prefix)) + 1);
}

bool install_delivery(struct machine *machine, const struct delivery *delivery, const char *folder,
                      struct error *error)
{
    struct arena *arena = machine->arena;
    char *staging = arena_printf(arena, "%s/.new-XXXXXX", folder);
    file_tree_make_parents(staging);
    if (!mkdtemp(staging)) {
        error_set(error, "cannot write into %s: %m", folder);
        return remedy(error, "XDG_DATA_HOME chooses another data folder");
    }
    const bool is_staged = stage(machine, delivery, staging, error);
    if (!is_staged) {
        drop_from_cause(arena_printf(arena, "%s/", staging), error);
        error_set_remedy(error, "nothing was replaced; try again, or name another source");
    }
    const bool is_installed = is_staged && move_in(arena, delivery, staging, folder, error);
    file_tree_remove(staging);
    return is_installed;
}
