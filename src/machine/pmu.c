#include "machine/pmu.h"

#include <fnmatch.h>
#include <string.h>

#include "base/text.h"

#define DEVICES "/sys/bus/event_source/devices"

const char *pmu_attribute(struct machine *machine, const struct pmu *pmu, const char *path)
{
    return machine_read(machine, DEVICES "/%s/%s", pmu->name, path);
}

static bool read_cpus(struct machine *machine, struct pmu *pmu, const char *file)
{
    const char *text = pmu_attribute(machine, pmu, file);
    struct error ignored;
    return text && cpuset_parse(machine->arena, text, &pmu->cpus, &ignored);
}

static enum pmu_kind read_kind(struct machine *machine, struct pmu *pmu)
{
    if (text_equal(pmu->name, "cpu") || text_equal(pmu->name, "cpum_cf"))
        return PMU_CORE;
    if (read_cpus(machine, pmu, "cpumask"))
        return PMU_UNCORE;
    return read_cpus(machine, pmu, "cpus") ? PMU_CORE : PMU_SOFTWARE;
}

// x86 registers every core type of a hybrid family, also one that this model lacks or that is all offline.
static bool is_absent_core_type(struct machine *machine, const struct pmu *pmu)
{
    return pmu->kind == PMU_CORE && !pmu->cpus.count && text_starts_with(pmu->name, "cpu_") &&
           text_equal(pmu_attribute(machine, pmu, "cpus"), "");
}

static struct pmu *pmu_read(struct machine *machine, const char *name)
{
    const long type = machine_read_number(machine, -1, DEVICES "/%s/type", name);
    if (type < 0)
        return NULL;
    struct pmu *pmu = arena_new(machine->arena, struct pmu);
    pmu->name = arena_strdup(machine->arena, name);
    pmu->type = (uint32_t)type;
    pmu->kind = read_kind(machine, pmu);
    return is_absent_core_type(machine, pmu) ? NULL : pmu;
}

struct pmu *pmu_find(struct machine *machine, const char *name)
{
    const size_t index = map_intern_string(machine->arena, &machine->pmu_index, name, machine->pmus.count);
    if (index == machine->pmus.count)
        vec_push(machine->arena, &machine->pmus, pmu_read(machine, name));
    return machine->pmus.items[index];
}

static const string_vec *pmu_names(struct machine *machine)
{
    if (!machine->pmu_names.count)
        machine->pmu_names = machine_list(machine, DEVICES);
    return &machine->pmu_names;
}

static void add_by_name(struct machine *machine, pmu_vec *pmus, const char *name)
{
    struct pmu *pmu = pmu_find(machine, name);
    if (pmu)
        vec_push(machine->arena, pmus, pmu);
}

pmu_vec pmu_all(struct machine *machine)
{
    pmu_vec pmus = {0};
    vec_each (name, pmu_names(machine))
        add_by_name(machine, &pmus, *name);
    return pmus;
}

static bool is_core_type(struct machine *machine, const char *name)
{
    if (text_starts_with(name, "uncore_"))
        return false;
    const char *cpus = machine_read(machine, DEVICES "/%s/cpus", name);
    const struct pmu *pmu = (cpus && *cpus) || text_equal(name, "cpum_cf") ? pmu_find(machine, name) : NULL;
    return pmu && pmu->kind == PMU_CORE;
}

const pmu_vec *pmu_cores(struct machine *machine)
{
    pmu_vec *cores = &machine->core_pmus;
    if (machine->core_pmus_known)
        return cores;
    machine->core_pmus_known = true;
    add_by_name(machine, cores, "cpu");
    if (cores->count)
        return cores;
    add_by_name(machine, cores, "cpu_core"); // perf lists it before cpu_atom
    vec_each (name, pmu_names(machine))
        if (!text_equal(*name, "cpu_core") && is_core_type(machine, *name))
            add_by_name(machine, cores, *name);
    return cores;
}

struct machine *pmu_view_without_cores(const struct machine *machine)
{
    struct machine *view = machine_new(machine->arena, machine->root);
    view->core_pmus_known = true;
    return view;
}

// An instance's suffix is a number, or an address of three or more hex digits.
static bool is_instance_of(const char *name, const char *family)
{
    const size_t length = strlen(family);
    if (strncasecmp(name, family, length) != 0)
        return false;
    const bool separated = name[length] == '_';
    const char *suffix = name + length + separated;
    const size_t digits = strlen(suffix);
    return strspn(suffix, "0123456789") == digits ||
           (separated && digits >= 3 && strspn(suffix, "0123456789abcdef") == digits);
}

static bool name_matches(const char *name, const char *pattern)
{
    return is_instance_of(name, pattern) || fnmatch(pattern, name, FNM_CASEFOLD) == 0;
}

pmu_vec pmu_match(struct machine *machine, const char *pattern)
{
    pmu_vec pmus = {0};
    add_by_name(machine, &pmus, pattern);
    if (pmus.count)
        return pmus;
    vec_each (name, pmu_names(machine))
        if (name_matches(*name, pattern) ||
            (text_starts_with(*name, "uncore_") && name_matches(*name + strlen("uncore_"), pattern)))
            add_by_name(machine, &pmus, *name);
    if (pmus.count || strchr(pattern, '.')) // that is a vendor's event, and no PMU's other name
        return pmus;
    vec_each (name, pmu_names(machine))
        if (text_equal(machine_read(machine, DEVICES "/%s/alias", *name), pattern))
            add_by_name(machine, &pmus, *name);
    return pmus;
}

bool pmu_format(struct machine *machine, struct pmu *pmu, const char *field, struct format *format)
{
    const size_t index = map_intern_string(machine->arena, &pmu->format_index, field, pmu->formats.count);
    if (index == pmu->formats.count) {
        const char *text = machine_read(machine, DEVICES "/%s/format/%s", pmu->name, field);
        if (!text || !format_parse(text, format))
            *format = (struct format){0};
        vec_push(machine->arena, &pmu->formats, *format);
    }
    *format = pmu->formats.items[index];
    return format->mask != 0;
}

string_vec pmu_format_names(struct machine *machine, const struct pmu *pmu)
{
    return machine_list(machine, DEVICES "/%s/format", pmu->name);
}

static bool is_alias_property(const char *file)
{
    return text_ends_with(file, ".scale") || text_ends_with(file, ".unit") ||
           text_ends_with(file, ".per-pkg") || text_ends_with(file, ".snapshot");
}

const string_vec *pmu_alias_names(struct machine *machine, struct pmu *pmu)
{
    if (!pmu->aliases_known) {
        const string_vec files = machine_list(machine, DEVICES "/%s/events", pmu->name);
        vec_each (file, &files)
            if (!is_alias_property(*file))
                vec_push(machine->arena, &pmu->alias_names, *file);
        pmu->aliases_known = true;
    }
    return &pmu->alias_names;
}

const char *pmu_alias_spelling(struct machine *machine, struct pmu *pmu, const char *name)
{
    vec_each (known, pmu_alias_names(machine, pmu))
        if (strcasecmp(*known, name) == 0)
            return *known;
    return NULL;
}

static const char *alias_file(struct machine *machine, const struct pmu *pmu, const char *name,
                              const char *suffix)
{
    return machine_read(machine, DEVICES "/%s/events/%s%s", pmu->name, name, suffix);
}

bool pmu_alias(struct machine *machine, struct pmu *pmu, const char *name, struct pmu_alias *alias)
{
    name = pmu_alias_spelling(machine, pmu, name);
    const char *terms = name ? alias_file(machine, pmu, name, "") : NULL;
    if (!terms)
        return false;
    *alias = (struct pmu_alias){
        .name = name,
        .terms = terms,
        .unit = alias_file(machine, pmu, name, ".unit"),
        .per_package = alias_file(machine, pmu, name, ".per-pkg") != NULL,
        .snapshot = alias_file(machine, pmu, name, ".snapshot") != NULL,
    };
    const char *scale = alias_file(machine, pmu, name, ".scale");
    if (!scale || !text_to_double(scale, &alias->scale))
        alias->scale = 1;
    return true;
}
