#include "cli/resolver.h"

#include <string.h>
#include <unistd.h>

#include "base/text.h"

static struct pmu *find_core_type(struct machine *machine, const char *name, struct error *error)
{
    const char *suffix = arena_printf(machine->arena, "_%s", text_lower(machine->arena, name));
    string_vec known = {0};
    vec_each (pmu, pmu_cores(machine)) {
        if (strcasecmp((*pmu)->name, name) == 0 || text_ends_with((*pmu)->name, suffix))
            return *pmu;
        vec_push(machine->arena, &known, (*pmu)->name);
    }
    error_set(error, "this machine has no core type '%.100s'", name);
    error_set_remedy(error, "it has %s",
                     known.count ? text_join(machine->arena, &known, ", ", SIZE_MAX) : "no core PMU");
    return NULL;
}

static bool apply_pmu_filter(const char *name, struct resolver *resolver, struct error *error)
{
    struct error no_such_type;
    struct pmu *core_type = find_core_type(resolver->machine, name, &no_such_type);
    if (core_type)
        resolver->core_type = core_type;
    else
        resolver->pmu_filter = pmu_match(resolver->machine, name);
    if (core_type || resolver->pmu_filter.count)
        return true;
    error_set(error, "--pmu-filter: this machine has no PMU '%.100s'", name);
    return remedy(error, "they are the folders of /sys/bus/event_source/devices");
}

static unsigned privilege_of(const struct options *options)
{
    if (options->all_user)
        return CONTEXT_USER;
    return options->all_kernel ? CONTEXT_KERNEL : CONTEXT_ALL;
}

bool resolver_from_options(const struct options *options, struct machine *machine, struct notes *notes,
                           struct resolver *resolver, struct error *error)
{
    *resolver = (struct resolver){
        .arena = machine->arena,
        .machine = machine,
        .tables = tables_new(machine, &options->tables),
        .notes = notes,
        .privilege = privilege_of(options),
    };
    vec_each (path, &options->tables)
        if (access(*path, R_OK) < 0)
            return fail(error, "cannot read the tables in %s: %m", *path);
    if (options->pmu_filter && !apply_pmu_filter(options->pmu_filter, resolver, error))
        return false;
    if (!options->core_type)
        return true;
    resolver->core_type = find_core_type(machine, options->core_type, error);
    return resolver->core_type != NULL;
}
