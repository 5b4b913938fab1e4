#include "metrics/constants.h"

#include <math.h>
#include <string.h>

#include "base/text.h"
#include "machine/identity.h"
#include "machine/pmu.h"
#include "machine/topology.h"

enum constant {
    SMT_ON,
    CORE_WIDE,
    TARGET_CPU,
    CPUS,
    CPUS_ONLINE,
    CORES,
    DIES,
    PACKAGES,
    TSC_HZ,
    SLOTS,
    HAS_PMEM,
    CONSTANT_KINDS,
};

static const char *const names[CONSTANT_KINDS] = {
    [SMT_ON] = "smt_on", [CORE_WIDE] = "core_wide",         [TARGET_CPU] = "target_cpu",
    [CPUS] = "num_cpus", [CPUS_ONLINE] = "num_cpus_online", [CORES] = "num_cores",
    [DIES] = "num_dies", [PACKAGES] = "num_packages",       [TSC_HZ] = "system_tsc_freq",
    [SLOTS] = "slots",   [HAS_PMEM] = "has_pmem",
};

static double tsc_hz(struct machine *machine)
{
    const long khz = machine_read_number(machine, 0, "/sys/devices/system/cpu/cpu0/tsc_freq_khz");
    const double hz = khz ? (double)khz * 1e3 : identity_of(machine)->mhz * 1e6;
    return hz > 0 ? hz : NAN;
}

static double slots(struct machine *machine, const struct pmu *core_type)
{
    const pmu_vec *cores = pmu_cores(machine);
    if (!core_type && !cores->count)
        return NAN;
    const char *text = pmu_attribute(machine, core_type ? core_type : cores->items[0], "caps/slots");
    uint64_t count = 0;
    if (!text || !text_to_u64(text, &count) || !count)
        return NAN;
    return (double)count;
}

static double measure(const struct constants *constants, bool is_filtered, const struct pmu *core_type,
                      enum constant constant)
{
    struct machine *machine = constants->machine;
    switch (constant) {
    case SMT_ON:
        return topology_has_smt(machine);
    case CORE_WIDE:
        return (constants->core_wide && !is_filtered) || !topology_has_smt(machine);
    case TARGET_CPU:
        return constants->on_cpus;
    case CPUS:
        return (double)topology_present_count(machine);
    case CPUS_ONLINE:
        return (double)topology_online(machine)->count;
    case CORES:
        return (double)topology_count(machine, TOPOLOGY_CORE);
    case DIES:
        return (double)topology_count(machine, TOPOLOGY_DIE);
    case PACKAGES:
        return (double)topology_count(machine, TOPOLOGY_SOCKET);
    case TSC_HZ:
        return tsc_hz(machine);
    case SLOTS:
        return slots(machine, core_type);
    default:
        return machine_has(machine, "/sys/firmware/acpi/tables/NFIT");
    }
}

bool constants_find(struct constants *constants, bool is_filtered, const struct pmu *core_type,
                    const char *name, double *value, struct error *error)
{
    struct arena *arena = constants->machine->arena;
    for (size_t i = 0; i < LENGTH(names); i++) {
        if (strcasecmp(names[i], name) != 0)
            continue;
        const uintptr_t key[] = {i, is_filtered, (uintptr_t)core_type};
        const size_t slot = map_intern(arena, &constants->index, key, sizeof key, constants->values.count);
        if (slot == constants->values.count)
            vec_push(arena, &constants->values, measure(constants, is_filtered, core_type, (enum constant)i));
        *value = constants->values.items[slot];
        return true;
    }
    string_vec known = {0};
    for (size_t i = 0; i < LENGTH(names); i++)
        vec_push(arena, &known, names[i]);
    error_set(error, "unknown constant '#%.100s'", name);
    return remedy(error, "there are #%s", text_join(arena, &known, ", #", SIZE_MAX));
}
