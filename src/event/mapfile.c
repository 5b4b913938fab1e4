#include "event/mapfile.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "event/arm_tables.h"
#include "machine/identity.h"

enum { MAPFILE_MAX_BYTES = 4 << 20 };
enum column { CPU_PATTERN, VERSION, FILE_NAME, FILE_KIND, CORE_ROLE = 6 };

// The choice of files for one kind of core.
struct chooser {
    struct machine *machine;
    struct arena *arena;
    const struct pmu *core; // NULL where one id stands for all cores
    table_file_vec *files;
};

static void add_file(const struct chooser *chooser, const char *path, enum table_role role)
{
    vec_push(chooser->arena, chooser->files, {path, role, chooser->core ? chooser->core->name : NULL});
}

// The kernel names its files by their topics.
static enum table_role role_by_name(const char *name)
{
    return text_starts_with(name, "uncore-") ? TABLE_UNCORE : TABLE_MIXED;
}

static void add_folder(const struct chooser *chooser, const char *folder, enum table_role role)
{
    string_vec names;
    file_list(chooser->arena, folder, &names);
    vec_sort(&names, text_compare);
    vec_each (name, &names)
        if (text_ends_with(*name, ".json") && !text_equal(*name, "metricgroups.json"))
            add_file(chooser, file_join(chooser->arena, folder, *name),
                     role == TABLE_MIXED ? role_by_name(*name) : role);
}

// TABLE_UNMAPPED for the files that hold no entries, such as the matrix of off-core responses.
static enum table_role role_by_kind(const char *kind)
{
    if (text_equal(kind, "core") || text_equal(kind, "hybridcore"))
        return TABLE_CORE;
    if (text_starts_with(kind, "uncore"))
        return TABLE_UNCORE;
    if (text_equal(kind, "metrics"))
        return TABLE_METRICS;
    return text_equal(kind, "retire latency") ? TABLE_LATENCIES : TABLE_UNMAPPED;
}

// "LowPower_Atom" is cpu_lowpower.
static const char *core_type_of(struct arena *arena, const string_vec *row)
{
    if (row->count <= CORE_ROLE || !*row->items[CORE_ROLE])
        return NULL;
    const char *role = text_lower(arena, row->items[CORE_ROLE]);
    return arena_printf(arena, "cpu_%.*s", (int)strcspn(role, "_"), role);
}

// intel/perfmon names each file, as "/SPR/events/….json".
static void add_perfmon_row(const struct chooser *chooser, const char *root, const struct mapfile_row *row)
{
    struct arena *arena = chooser->arena;
    const char *name = row->file;
    struct table_file file = {file_join(arena, root, name), role_by_kind(row->kind), row->core_type};
    // The models of a hybrid CPU that are made with big cores alone have one PMU, of the usual name.
    if (file.core_type && pmu_find(chooser->machine, "cpu")) {
        if (!text_equal(file.core_type, "cpu_core"))
            return;
        file.core_type = NULL;
    }
    if (file.role == TABLE_UNMAPPED)
        return;
    if (access(file.path, F_OK) == 0)
        vec_push(arena, chooser->files, file);
    else if (file.role == TABLE_METRICS) // a part of them is also there in perf's language
        add_folder(chooser, arena_printf(arena, "%s/%.*s/metrics/perf", root, (int)strcspn(name, "/"), name),
                   TABLE_METRICS);
}

mapfile_row_vec mapfile_rows(struct machine *machine, const struct pmu *core, const char *text)
{
    struct arena *arena = machine->arena;
    mapfile_row_vec rows = {0};
    const char *pattern = NULL;
    bool matches = false;
    for (char *rest = arena_strdup(arena, text_skip_bom(text)), *line; (line = strsep(&rest, "\n"));) {
        // A CPU's rows stand together, and matching is slow.
        const char *previous = pattern;
        pattern = text_trim(arena, line, strcspn(line, ","));
        if (!text_equal(pattern, previous))
            matches = identity_core_matches(machine, core, pattern);
        const string_vec row = matches ? text_split(arena, line, ",") : (string_vec){0};
        if (row.count <= FILE_KIND)
            continue;
        const char *file = row.items[FILE_NAME] + strspn(row.items[FILE_NAME], "/");
        vec_push(arena, &rows, {file, row.items[FILE_KIND], core_type_of(arena, &row)});
        if (!text_ends_with(file, ".json")) // the kernel's layout names a folder, and the first match wins
            break;
    }
    return rows;
}

// False if the folder has no mapfile.
static bool add_mapped(const struct chooser *chooser, const char *root)
{
    struct arena *arena = chooser->arena;
    const char *text = file_read(arena, file_join(arena, root, "mapfile.csv"), MAPFILE_MAX_BYTES, NULL);
    if (!text)
        return false;
    const mapfile_row_vec rows = mapfile_rows(chooser->machine, chooser->core, text);
    vec_each (row, &rows) {
        if (text_ends_with(row->file, ".json")) {
            add_perfmon_row(chooser, root, row);
        } else {
            add_folder(chooser, root, TABLE_STANDARD);
            add_folder(chooser, file_join(arena, root, row->file), TABLE_MIXED);
        }
    }
    return true;
}

// False if the folder is none of Arm's.
static bool add_arm(const struct chooser *chooser, const char *root)
{
    if (!arm_is_repository(chooser->arena, root))
        return false;
    const uint64_t midr = identity_midr(chooser->machine, chooser->core);
    const char *telemetry = arm_telemetry_file(chooser->arena, root, midr);
    const char *events = arm_events_file(chooser->arena, root, midr);
    if (telemetry)
        add_file(chooser, telemetry, TABLE_MIXED);
    if (events)
        add_file(chooser, events, TABLE_CORE);
    return true;
}

static bool add_for_core(const struct chooser *chooser, const char *path)
{
    static const char architectures[][8] = {"x86", "arm64", "powerpc", "s390", "riscv"};
    if (add_mapped(chooser, path) || add_arm(chooser, path))
        return true;
    bool mapped = false;
    for (size_t i = 0; i < LENGTH(architectures); i++) {
        mapped |= add_mapped(chooser, arena_printf(chooser->arena, "%s/arch/%s", path, architectures[i]));
        mapped |= add_mapped(chooser, arena_printf(chooser->arena, "%s/%s", path, architectures[i]));
    }
    return mapped;
}

pmu_vec mapfile_core_kinds(struct machine *machine)
{
    const pmu_vec *cores = pmu_cores(machine);
    if (cores->count > 1 && identity_midr(machine, cores->items[0]))
        return *cores;
    pmu_vec only = {0};
    vec_push(machine->arena, &only, NULL);
    return only;
}

// False if the folder is laid out as no maker's repository.
static bool add_repository(struct chooser chooser, const char *path)
{
    const pmu_vec kinds = mapfile_core_kinds(chooser.machine);
    bool mapped = false;
    vec_each (core, &kinds) {
        chooser.core = *core;
        mapped |= add_for_core(&chooser, path);
    }
    return mapped;
}

bool mapfile_select(struct machine *machine, const char *path, table_file_vec *files, struct error *error)
{
    static const char installed[][8] = {"perfmon", "arm", "linux"};
    struct arena *arena = machine->arena;
    const struct chooser chooser = {.machine = machine, .arena = arena, .files = files};
    if (access(path, R_OK) < 0)
        return fail(error, "cannot read the tables in %s: %s", path, strerror(errno));
    if (!file_is_folder(path)) {
        add_file(&chooser, path, TABLE_UNMAPPED);
        return true;
    }
    if (add_repository(chooser, path))
        return true;
    add_folder(&chooser, path, TABLE_UNMAPPED);
    for (size_t i = 0; i < LENGTH(installed); i++) {
        const char *folder = arena_printf(arena, "%s/%s", path, installed[i]);
        if (file_is_folder(folder))
            add_repository(chooser, folder);
    }
    return true;
}
