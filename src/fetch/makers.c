#include "fetch/makers.h"

#include <string.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "event/arm_tables.h"
#include "event/mapfile.h"
#include "fetch/repository.h"
#include "machine/identity.h"

#define GITHUB_FILES "https://raw.githubusercontent.com/"
#define ARM_DATA GITHUB_FILES "ARM-software/data/master"
#define ARM_TELEMETRY "https://gitlab.arm.com/telemetry-solution/telemetry-solution/-/raw/main"
#define PMU_EVENTS "tools/perf/pmu-events"

// The collecting from one repository.
struct visit {
    struct machine *machine;
    struct arena *arena;
    const struct pmu *core; // whose files are wanted; NULL where one id stands for all cores
    struct reader *reader;
    struct repository repository;
    const char *folder; // in the data folder
    struct delivery *delivery;
    struct error *error;
};

struct maker {
    const char *folder, *title, *licence;
    struct repository home;
    const char *inner; // where a whole copy of the repository has the tables, if not at its top
    const char *index; // the file that says which files are for which CPU
    bool (*collect)(const struct visit *visit, const char *index, struct bytes content);
};

enum need { REQUIRED, OPTIONAL };

static void deliver(const struct visit *visit, const char *path, struct bytes content)
{
    const char *placed = arena_printf(visit->arena, "%s/%s", visit->folder, path);
    if (!delivery_has(visit->delivery, placed))
        vec_push(visit->arena, &visit->delivery->files, {placed, content});
}

static bool take(const struct visit *visit, const char *path, enum need need)
{
    struct bytes content;
    if (delivery_has(visit->delivery, arena_printf(visit->arena, "%s/%s", visit->folder, path)))
        return true;
    if (!repository_read(visit->reader, visit->repository, path, &content, visit->error))
        return false;
    if (content.data)
        deliver(visit, path, content);
    if (content.data || need == OPTIONAL)
        return true;
    error_set(visit->error, "%s lacks %s", repository_shown(visit->arena, visit->repository.root), path);
    return remedy(visit->error, "nothing was replaced; complete the copy, or name another source");
}

static bool take_folder(const struct visit *visit, const char *folder, enum need need)
{
    string_vec names;
    if (!repository_list(visit->reader, visit->repository, folder, &names, visit->error))
        return false;
    if (!names.count && need == REQUIRED)
        return fail(visit->error, "%s lists no JSON file in %s",
                    repository_shown(visit->arena, visit->repository.root), folder);
    vec_each (name, &names)
        if (!take(visit, file_join(visit->arena, folder, *name), REQUIRED))
            return false;
    vec_push(visit->arena, &visit->delivery->whole_folders, file_join(visit->arena, visit->folder, folder));
    return true;
}

// SPR/metrics/NAME.json may have a twin in perf's language, SPR/metrics/perf/NAME_perf.json.
static bool take_perf_metrics(const struct visit *visit, const char *path)
{
    const char *name = text_basename(path);
    return take(visit,
                arena_printf(visit->arena, "%.*sperf/%.*s_perf.json", (int)(name - path), path,
                             (int)(strlen(name) - strlen(".json")), name),
                OPTIONAL);
}

static bool collect_perfmon(const struct visit *visit, const char *index, struct bytes content)
{
    const mapfile_row_vec rows = mapfile_rows(visit->machine, visit->core, content.data);
    vec_each (row, &rows) {
        if (!text_ends_with(row->file, ".json"))
            continue;
        deliver(visit, index, content);
        if (!take(visit, row->file, REQUIRED))
            return false;
        if (text_equal(row->kind, "metrics") && !take_perf_metrics(visit, row->file))
            return false;
    }
    return true;
}

// The files beside the mapfile hold the entries that those of a CPU inherit.
static bool collect_kernel(const struct visit *visit, const char *index, struct bytes content)
{
    const char *architecture = arena_strndup(visit->arena, index, (size_t)(text_basename(index) - index) - 1);
    const mapfile_row_vec rows = mapfile_rows(visit->machine, visit->core, content.data);
    vec_each (row, &rows) {
        deliver(visit, index, content);
        if (!take_folder(visit, arena_printf(visit->arena, "%s/%s", architecture, row->file), REQUIRED))
            return false;
    }
    return !rows.count || take_folder(visit, architecture, OPTIONAL);
}

// Arm's telemetry is in a repository of its own, and has no index. A core's later revision may have a file
// too.
static bool take_telemetry(const struct visit *data, const char *name, uint64_t midr)
{
    if (!text_starts_with(name, "neoverse-"))
        return true;
    struct visit visit = *data;
    if (text_equal(visit.repository.root, ARM_DATA))
        visit.repository.root = ARM_TELEMETRY;
    const char *stem = arena_printf(visit.arena, "data/pmu/cpu/neoverse/%s", name);
    const bool is_revised_n2 = text_equal(name, "neoverse-n2") && (midr & MIDR_REVISION) >= 3;
    return take(&visit, arena_printf(visit.arena, "%s.json", stem), OPTIONAL) &&
           (!is_revised_n2 || take(&visit, arena_printf(visit.arena, "%s-r0p3.json", stem), OPTIONAL));
}

// cpus.json lists some cores that have no file of events.
static bool collect_arm(const struct visit *visit, const char *index, struct bytes content)
{
    const uint64_t midr = identity_midr(visit->machine, visit->core);
    const char *name = arm_core_name(visit->arena, (struct json_view){content.data, content.size}, midr);
    const size_t before = visit->delivery->files.count;
    if (!name)
        return true;
    if (!take(visit, arena_printf(visit->arena, "pmu/%s.json", name), OPTIONAL) ||
        !take_telemetry(visit, name, midr))
        return false;
    if (visit->delivery->files.count > before)
        deliver(visit, index, content);
    return true;
}

// Each architecture has its own form of id.
static const char *kernel_architecture(const struct cpu_identity *cpu)
{
    if (*cpu->vendor)
        return "x86";
    if (cpu->is_arm)
        return "arm64";
    if (!text_starts_with(cpu->id, "0x"))
        return "s390";
    return strchr(cpu->id, '-') ? "riscv" : "powerpc";
}

static struct maker kernel_maker(struct machine *machine, const char *architecture)
{
    return (struct maker){
        .folder = "linux",
        .title = "Linux's perf",
        .licence = "GPL-2.0",
        .home = {GITHUB_FILES "torvalds/linux/master/" PMU_EVENTS,
                 "https://api.github.com/repos/torvalds/linux/contents/" PMU_EVENTS},
        .inner = PMU_EVENTS,
        .index = arena_printf(machine->arena, "arch/%s/mapfile.csv", architecture),
        .collect = collect_kernel,
    };
}

struct collection {
    struct machine *machine;
    const char *source;
    struct reader reader;
    struct delivery *delivery;
    receipt_vec *receipts;
    struct error *error;
};

// The places where the maker's index may be, likeliest first.
static string_vec roots_of(const struct collection *collection, const struct maker *maker)
{
    struct arena *arena = collection->machine->arena;
    string_vec roots = {0};
    if (!collection->source) {
        vec_push(arena, &roots, maker->home.root);
        return roots;
    }
    const char *const copies[] = {file_join(arena, collection->source, maker->folder), collection->source};
    for (size_t i = 0; i < LENGTH(copies); i++) {
        vec_push(arena, &roots, copies[i]);
        if (maker->inner)
            vec_push(arena, &roots, file_join(arena, copies[i], maker->inner));
    }
    return roots;
}

static bool collect_from(struct collection *collection, struct maker maker)
{
    struct arena *arena = collection->machine->arena;
    struct delivery *delivery = collection->delivery;
    struct visit visit = {.machine = collection->machine,
                          .arena = arena,
                          .reader = &collection->reader,
                          .repository.listings = collection->source ? NULL : maker.home.listings,
                          .folder = maker.folder,
                          .delivery = delivery,
                          .error = collection->error};
    const string_vec roots = roots_of(collection, &maker);
    struct bytes index = {0};
    for (size_t i = 0; i < roots.count && !index.data; i++) {
        visit.repository.root = roots.items[i];
        if (!repository_read(visit.reader, visit.repository, maker.index, &index, visit.error))
            return false;
    }
    const size_t before = delivery->files.count;
    const pmu_vec kinds = mapfile_core_kinds(visit.machine);
    for (size_t i = 0; index.data && i < kinds.count; i++) {
        visit.core = kinds.items[i];
        if (!maker.collect(&visit, maker.index, index))
            return false;
    }
    if (delivery->files.count > before)
        vec_push(arena, collection->receipts,
                 {maker.folder, maker.title, maker.licence, repository_shown(arena, visit.repository.root),
                  delivery->files.count - before});
    return true;
}

// The kernel's tables for Intel are made from perfmon's, so they serve only where that has none. On Arm they
// add other makers' cores, and the uncore.
static bool collect_all(struct collection *collection)
{
    struct machine *machine = collection->machine;
    const struct cpu_identity *cpu = identity_of(machine);
    const struct maker perfmon = {.folder = "perfmon",
                                  .title = "Intel's perfmon",
                                  .licence = "BSD-3-Clause",
                                  .home = {.root = GITHUB_FILES "intel/perfmon/main"},
                                  .index = "mapfile.csv",
                                  .collect = collect_perfmon};
    if (text_equal(cpu->vendor, "GenuineIntel") && !collect_from(collection, perfmon))
        return false;
    if (collection->receipts->count)
        return true;
    const struct maker arm = {.folder = "arm",
                              .title = "Arm's data and telemetry",
                              .licence = "Apache-2.0",
                              .home = {.root = ARM_DATA},
                              .index = "cpus.json",
                              .collect = collect_arm};
    if (cpu->is_arm && !collect_from(collection, arm))
        return false;
    return collect_from(collection, kernel_maker(machine, kernel_architecture(cpu)));
}

static bool check_source(struct arena *arena, const char *source, struct error *error)
{
    if (!source || repository_is_remote(source) || file_is_folder(source))
        return true;
    error_set(error, "the source '%.200s' is neither an https:// address nor a folder",
              repository_shown(arena, source));
    return remedy(error, "with no source, the tables come from their makers");
}

static const char *without_last_slashes(struct arena *arena, const char *source)
{
    size_t length = strlen(source);
    while (length > 1 && source[length - 1] == '/')
        length--;
    return arena_strndup(arena, source, length);
}

bool makers_collect(struct machine *machine, struct order order, struct delivery *delivery,
                    receipt_vec *receipts, struct error *error)
{
    struct arena *arena = machine->arena;
    const char *id = identity_of(machine)->id;
    if (!check_source(arena, order.source, error))
        return false;
    if (!*id) {
        error_set(error, "%s does not tell which CPU this is", machine_path(machine, "/proc/cpuinfo"));
        return remedy(error, "--tables FILE loads a table whatever the CPU");
    }
    struct collection collection = {
        .machine = machine,
        .source = order.source ? without_last_slashes(arena, order.source) : NULL,
        .reader = {.arena = arena, .https.deadline_ns = clock_now_ns() + order.timeout_ms * NS_PER_MS},
        .delivery = delivery,
        .receipts = receipts,
        .error = error};
    const bool is_collected = collect_all(&collection);
    https_close(&collection.reader.https);
    if (!is_collected || receipts->count)
        return is_collected;
    if (!order.source)
        return fail(error, "the makers publish no tables for this CPU, whose id is '%s'", id);
    error_set(error, "%s has no tables for this CPU, whose id is '%s'", repository_shown(arena, order.source),
              id);
    return remedy(error, "a source is a copy of intel/perfmon, of Linux's " PMU_EVENTS
                         " or of Arm's data, or holds them as perfmon/, linux/ and arm/");
}
