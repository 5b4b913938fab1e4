#include "event/mapfile.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "machine/identity.h"

enum { MAPFILE_MAX_BYTES = 4 << 20 };
enum column { CPU_PATTERN, VERSION, FILE_NAME, FILE_KIND, CORE_ROLE = 6 };

static void add_folder(struct arena *arena, const char *folder, bool is_standard, table_file_vec *files)
{
    string_vec names;
    file_list(arena, folder, &names);
    vec_sort(&names, text_compare);
    vec_each (name, &names)
        if (text_ends_with(*name, ".json") && !text_equal(*name, "metricgroups.json"))
            vec_push(arena, files,
                     {.path = arena_printf(arena, "%s/%s", folder, *name), .is_standard = is_standard});
}

static const char *core_type_of(struct arena *arena, const string_vec *row)
{
    if (!text_equal(row->items[FILE_KIND], "hybridcore") || row->count <= CORE_ROLE)
        return NULL;
    const char *role = text_lower(arena, row->items[CORE_ROLE]);
    return arena_printf(arena, "cpu_%.*s", (int)strcspn(role, "_"), role);
}

// intel/perfmon names each file, as "/SPR/events/….json"; metrics in perf's language are in SPR/metrics/perf.
static void add_perfmon_row(struct arena *arena, const char *root, const string_vec *row,
                            table_file_vec *files)
{
    const char *kind = row->items[FILE_KIND],
               *name = row->items[FILE_NAME] + strspn(row->items[FILE_NAME], "/");
    const char *path = arena_printf(arena, "%s/%s", root, name);
    if ((text_ends_with(kind, "core") || text_starts_with(kind, "uncore")) && access(path, F_OK) == 0)
        vec_push(arena, files, {.path = path, .core_type = core_type_of(arena, row)});
    if (text_equal(kind, "core"))
        add_folder(arena, arena_printf(arena, "%s/%.*s/metrics/perf", root, (int)strcspn(name, "/"), name),
                   false, files);
}

// False if the folder has no mapfile.
static bool add_mapped(struct machine *machine, const char *root, table_file_vec *files)
{
    struct arena *arena = machine->arena;
    const char *text = file_read(arena, arena_printf(arena, "%s/mapfile.csv", root), MAPFILE_MAX_BYTES, NULL);
    const string_vec lines = text_split(arena, text ? text_skip_bom(text) : "", "\n");
    vec_each (line, &lines) {
        const string_vec row = text_split(arena, *line, ",");
        if (row.count <= FILE_KIND || !identity_matches(machine, row.items[CPU_PATTERN]))
            continue;
        if (text_ends_with(row.items[FILE_NAME], ".json")) {
            add_perfmon_row(arena, root, &row, files);
        } else { // the kernel's layout names a folder, and the first match wins
            add_folder(arena, root, true, files);
            add_folder(arena, arena_printf(arena, "%s/%s", root, row.items[FILE_NAME]), false, files);
            break;
        }
    }
    return text != NULL;
}

bool mapfile_select(struct machine *machine, const char *path, table_file_vec *files, struct error *error)
{
    static const char *const architectures[] = {"x86", "arm64", "powerpc"};
    struct arena *arena = machine->arena;
    if (access(path, R_OK) < 0)
        return fail(error, "cannot read the tables in %s: %s", path, strerror(errno));
    if (!file_is_folder(path)) {
        vec_push(arena, files, {.path = path});
        return true;
    }
    const size_t first = files->count;
    bool mapped = add_mapped(machine, path, files);
    for (size_t i = 0; i < LENGTH(architectures); i++) {
        mapped |= add_mapped(machine, arena_printf(arena, "%s/arch/%s", path, architectures[i]), files);
        mapped |= add_mapped(machine, arena_printf(arena, "%s/%s", path, architectures[i]), files);
    }
    for (size_t i = first; i < files->count; i++)
        files->items[i].is_mapped = true;
    if (!mapped)
        add_folder(arena, path, false, files);
    return true;
}
