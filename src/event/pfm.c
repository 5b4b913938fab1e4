#include "event/pfm.h"

#include <perfmon/pfmlib_perf_event.h>
#include <stdlib.h>

#include "base/lazy.h"
#include "event/modifiers.h"

#define LIBPFM "libpfm.so.4"
#define FORCE_MODEL "LIBPFM_FORCE_PMU"
#define PFM(function) LAZY(LIBPFM, function)

// libpfm4 describes the CPU that it runs on, so it serves a sysroot only when told which CPU to be.
static bool load_libpfm(struct machine *machine)
{
    const bool is_told = machine_is_host(machine) || getenv(FORCE_MODEL);
    const char *model = is_told ? NULL : machine_read(machine, PFM_MODEL_FILE);
    if ((!is_told && !model) || !lazy_is_available(LIBPFM))
        return false;
    if (model)
        setenv(FORCE_MODEL, model, true);
    const bool is_loaded = PFM(pfm_initialize)() == PFM_SUCCESS;
    if (model)
        unsetenv(FORCE_MODEL);
    return is_loaded;
}

const char *pfm_core_model(struct machine *machine)
{
    if (!load_libpfm(machine))
        return NULL;
    pfm_pmu_info_t fullest = {0}; // beside its own, a CPU may have a model with only the architectural events
    for (pfm_pmu_t id = PFM_PMU_NONE; id < PFM_PMU_MAX; id++) {
        pfm_pmu_info_t pmu = {.size = sizeof pmu};
        if (PFM(pfm_get_pmu_info)(id, &pmu) == PFM_SUCCESS && pmu.is_present &&
            pmu.type == PFM_PMU_TYPE_CORE && pmu.nevents > fullest.nevents)
            fullest = pmu;
    }
    return fullest.name;
}

enum pfm_answer pfm_encode(struct machine *machine, const char *name, struct attr *attr, unsigned *privilege,
                           struct error *error)
{
    if (!load_libpfm(machine))
        return PFM_UNKNOWN;
    struct perf_event_attr encoded = {0};
    pfm_perf_encode_arg_t request = {.attr = &encoded, .size = sizeof request};
    const int status = PFM(pfm_get_os_event_encoding)(name, PFM_PLM0 | PFM_PLM3, PFM_OS_PERF_EVENT, &request);
    if (status == PFM_ERR_NOTFOUND)
        return PFM_UNKNOWN;
    if (status != PFM_SUCCESS) {
        error_set(error, "libpfm4 cannot encode '%.200s': %s", name, PFM(pfm_strerror)(status));
        error_set_remedy(error, "xstat --list NAME shows an event's unit masks");
        return PFM_INVALID;
    }
    *attr = (struct attr){.type = encoded.type, .config = {encoded.config, encoded.config1, encoded.config2}};
    *privilege = (encoded.exclude_kernel ? CONTEXT_USER : 0U) | (encoded.exclude_user ? CONTEXT_KERNEL : 0U);
    return PFM_FOUND;
}

static void visit_event(struct machine *machine, const char *pmu, int index, pfm_visitor *visit,
                        void *context)
{
    pfm_event_info_t event = {.size = sizeof event};
    if (PFM(pfm_get_event_info)(index, PFM_OS_NONE, &event) != PFM_SUCCESS)
        return;
    visit(context, pmu, event.name, event.desc);
    for (int i = 0; i < event.nattrs; i++) {
        pfm_event_attr_info_t mask = {.size = sizeof mask};
        if (PFM(pfm_get_event_attr_info)(index, i, PFM_OS_NONE, &mask) == PFM_SUCCESS &&
            mask.type == PFM_ATTR_UMASK)
            visit(context, pmu, arena_printf(machine->arena, "%s:%s", event.name, mask.name), mask.desc);
    }
}

void pfm_visit(struct machine *machine, pfm_visitor *visit, void *context)
{
    if (!load_libpfm(machine))
        return;
    for (pfm_pmu_t id = PFM_PMU_NONE; id < PFM_PMU_MAX; id++) {
        pfm_pmu_info_t pmu = {.size = sizeof pmu};
        if (PFM(pfm_get_pmu_info)(id, &pmu) != PFM_SUCCESS || !pmu.is_present ||
            pmu.type == PFM_PMU_TYPE_OS_GENERIC)
            continue;
        for (int index = pmu.first_event; index != -1; index = PFM(pfm_get_event_next)(index))
            visit_event(machine, pmu.name, index, visit, context);
    }
}
