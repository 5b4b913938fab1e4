#include "doctor/dump.h"

#include <errno.h>
#include <fnmatch.h>
#include <string.h>

#include "base/file.h"
#include "base/file_tree.h"
#include "base/text.h"
#include "event/pfm.h"
#include "machine/tracefs.h"

enum { FILE_MAX_BYTES = 16 << 20 };

#define PMU "/sys/bus/event_source/devices/*/"
#define CPUS "/sys/devices/system/cpu/"
#define CPU CPUS "cpu[0-9]*/"

// Globs, as arrays, which cost no relocations. topology/ is not taken whole: its ppin is a serial number.
typedef char path_glob[80];

static const path_glob copied_files[] = {
    PMU "type",
    PMU "cpus",
    PMU "cpumask",
    PMU "associated_cpus",
    PMU "alias",
    PMU "identifier",
    PMU "freeze_on_smi",
    PMU "format/*",
    PMU "events/*",
    PMU "caps/*",
    PMU "interface/*sockets",
    PMU "interface/*chip*",
    CPUS "online",
    CPUS "present",
    CPUS "smt/active",
    CPUS "cpufreq/boost",
    CPUS "intel_pstate/no_turbo",
    CPU "topology/*_id",
    CPU "topology/*_list",
    CPU "cache/index*/level",
    CPU "cache/index*/shared_cpu_list",
    CPU "regs/identification/midr_el1",
    CPU "tsc_freq_khz",
    CPU "cpufreq/scaling_governor",
    "/sys/kernel/mm/transparent_hugepage/enabled",
    "/proc/sys/kernel/perf_event_*",
    "/proc/sys/kernel/nmi_watchdog",
    "/proc/sys/kernel/randomize_va_space",
};

// Only that they exist matters, so they are written empty.
static const path_glob marked_files[] = {CPU "node[0-9]*", "/sys/firmware/acpi/tables/NFIT"};

// Their other lines hold serial numbers, and the names of partitions and virtual machines.
static const struct {
    char path[24];
    char keys[320]; // in lower case, between commas
} filtered_files[] = {
    {"/proc/cpuinfo",
     ",processor,vendor_id,cpu family,model,model name,stepping,microcode,flags,bogomips,"
     "features,cpu implementer,cpu architecture,cpu variant,cpu part,cpu revision,cpu,revision,"
     "platform,hart,isa,uarch,mvendorid,marchid,mimpid,"},
    {"/proc/sysinfo", ",manufacturer,type,model,"},
    {"/proc/service_levels", ",cpu-mf,"},
};

struct dump {
    struct machine *machine;
    struct arena *arena;
    const char *folder;
    struct error *error;
};

static bool put(const struct dump *dump, const char *path, const char *text)
{
    const char *target = arena_printf(dump->arena, "%s%s", dump->folder, path);
    if (!file_tree_write(target, text, strlen(text)))
        return fail(dump->error, "cannot write %s: %m", target);
    return true;
}

// NULL if the machine lacks the file, or hides it.
static const char *read_whole(const struct dump *dump, const char *path)
{
    return file_read(dump->arena, machine_path(dump->machine, "%s", path), FILE_MAX_BYTES, NULL);
}

// glob(3) would take a sysroot's own name for a pattern.
static void expand(const struct dump *dump, const char *parent, const char *rest, string_vec *paths)
{
    if (!*rest) {
        if (machine_has(dump->machine, parent))
            vec_push(dump->arena, paths, parent);
        return;
    }
    const char *part = arena_strndup(dump->arena, rest + 1, strcspn(rest + 1, "/"));
    string_vec names = {0};
    if (strchr(part, '*'))
        names = machine_list(dump->machine, "%s", parent);
    else
        vec_push(dump->arena, &names, part);
    vec_each (name, &names)
        if (fnmatch(part, *name, 0) == 0)
            expand(dump, arena_printf(dump->arena, "%s/%s", parent, *name), rest + 1 + strlen(part), paths);
}

static bool put_matches(const struct dump *dump, const char *parent, const path_glob *globs, size_t count,
                        bool with_content)
{
    string_vec paths = {0};
    for (size_t i = 0; i < count; i++)
        expand(dump, parent, globs[i], &paths);
    vec_each (path, &paths) {
        const char *text = with_content ? read_whole(dump, *path) : "";
        if (text && !put(dump, *path, text))
            return false;
    }
    return true;
}

// A battery is named after its device's serial number or radio address. No sensor is read, which can wake a
// disk.
static bool put_sensors(const struct dump *dump)
{
    static const path_glob named[] = {"/name", "/*_label"}, inputs[] = {"/*_input"};
    string_vec chips = {0};
    expand(dump, "", "/sys/class/hwmon/*", &chips);
    vec_each (chip, &chips) {
        const char *name = machine_read(dump->machine, "%s/name", *chip);
        if (!name || strcasestr(name, "battery") || strchr(name, ':'))
            continue;
        if (!put_matches(dump, *chip, named, LENGTH(named), true) ||
            !put_matches(dump, *chip, inputs, LENGTH(inputs), false))
            return false;
    }
    return true;
}

static bool put_lines(const struct dump *dump, const char *path, const char *keys)
{
    const char *text = read_whole(dump, path);
    if (!text)
        return true;
    const string_vec lines = text_split(dump->arena, text, "\n");
    string_vec kept = {0};
    vec_each (line, &lines) {
        const char *key = text_lower(dump->arena, text_trim(dump->arena, *line, strcspn(*line, ":")));
        if (!**line || strstr(keys, arena_printf(dump->arena, ",%s,", key)))
            vec_push(dump->arena, &kept, *line);
    }
    return put(dump, path, text_join(dump->arena, &kept, "\n", SIZE_MAX));
}

// What follows the version is chosen by whoever built the kernel.
static bool put_kernel_version(const struct dump *dump)
{
    const char *path = "/proc/sys/kernel/osrelease", *release = read_whole(dump, path);
    return !release ||
           put(dump, path, arena_printf(dump->arena, "%.*s\n", (int)strspn(release, "0123456789."), release));
}

// Probes and user events are named by the machine's users, after their own programs. `made` lists them.
static bool is_users_own(const struct dump *dump, const char *system, const char *made)
{
    return text_starts_with(system, "user_events") || text_equal(system, "synthetic") ||
           strstr(made, arena_printf(dump->arena, ":%s/", system));
}

static const char *list_probes(const struct dump *dump)
{
    const char *const files[] = {"dynamic_events", "kprobe_events", "uprobe_events"}, *made = "";
    for (size_t i = 0; i < LENGTH(files); i++) {
        const char *path = arena_printf(dump->arena, "%s/../%s", dump->machine->tracefs, files[i]);
        const char *text = file_read(dump->arena, path, FILE_MAX_BYTES, NULL);
        if (!text && errno != ENOENT)
            return NULL;
        made = arena_printf(dump->arena, "%s%s", made, text ? text : "");
    }
    return made;
}

// None is written unless the kernel's own can be told from the users'.
static bool put_tracepoints(const struct dump *dump)
{
    string_vec names;
    struct error hidden;
    const char *made = tracefs_match(dump->machine, "*", "*", &names, &hidden) ? list_probes(dump) : NULL;
    if (!made)
        return true;
    vec_each (name, &names) {
        const char *system = arena_strndup(dump->arena, *name, strcspn(*name, ":"));
        uint64_t id = 0;
        if (is_users_own(dump, system, made) || !tracefs_id(dump->machine, *name, &id, &hidden))
            continue;
        const char *path = arena_printf(dump->arena, "/sys/kernel/tracing/events/%s/%s/id", system,
                                        *name + strlen(system) + 1);
        if (!put(dump, path, arena_printf(dump->arena, "%ju\n", (uintmax_t)id)))
            return false;
    }
    return true;
}

static bool put_libpfm_model(const struct dump *dump)
{
    const char *model = pfm_core_model(dump->machine);
    return !model || put(dump, PFM_MODEL_FILE, arena_printf(dump->arena, "%s\n", model));
}

static bool check_folder(const struct dump *dump)
{
    string_vec names;
    if (!*dump->folder)
        return fail(dump->error, "--dump needs the name of a folder");
    if (!file_list(dump->arena, dump->folder, &names) && errno != ENOENT)
        return fail(dump->error, "cannot write the dump into %s: %m", dump->folder);
    if (!names.count)
        return true;
    error_set(dump->error, "%s is not empty", dump->folder);
    return remedy(dump->error, "name a new folder, so that the dump holds nothing else");
}

bool dump_write(struct machine *machine, const char *folder, struct error *error)
{
    const struct dump dump = {machine, machine->arena, folder, error};
    if (!check_folder(&dump) || !put_matches(&dump, "", copied_files, LENGTH(copied_files), true) ||
        !put_matches(&dump, "", marked_files, LENGTH(marked_files), false))
        return false;
    for (size_t i = 0; i < LENGTH(filtered_files); i++)
        if (!put_lines(&dump, filtered_files[i].path, filtered_files[i].keys))
            return false;
    return put_kernel_version(&dump) && put_sensors(&dump) && put_tracepoints(&dump) &&
           put_libpfm_model(&dump);
}
