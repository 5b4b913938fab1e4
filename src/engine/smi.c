#include "engine/smi.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include "process/fds.h"

struct state {
    int fd;
    bool was_changed;
    struct notes *notes;
};

// NULL if there is none. One setting serves all core types.
static const char *find_setting(struct machine *machine)
{
    vec_each (pmu, pmu_cores(machine))
        if (pmu_attribute(machine, *pmu, "freeze_on_smi"))
            return machine_path(machine, "/sys/bus/event_source/devices/%s/freeze_on_smi", (*pmu)->name);
    return NULL;
}

static bool has_registers(struct machine *machine)
{
    struct pmu *msr = pmu_find(machine, "msr");
    return msr && pmu_alias_spelling(machine, msr, "aperf") && pmu_alias_spelling(machine, msr, "smi");
}

bool smi_request_metrics(struct requester *requester, struct error *error)
{
    struct machine *machine = requester->resolver->machine;
    if (!find_setting(machine) || !has_registers(machine)) {
        error_set(error, "--smi-cost needs freeze_on_smi, msr/aperf/ and msr/smi/, which this machine lacks");
        return remedy(error, "it takes the PMU of an Intel CPU, outside a virtual machine");
    }
    if (requester->resolver->core_type)
        return fail(error,
                    "--smi-cost needs the cycles of every core type, so it does not go with --cputype");
    // APERF also runs in guests, so cycles must.
    struct metric_definition *metrics = arena_array(machine->arena, struct metric_definition, 2);
    metrics[0].name = "smi_cycles";
    metrics[0].formula = "max(1 - cycles:GH / msr@aperf@, 0) if msr@smi@ > 0 else 0";
    metrics[0].scale = 100;
    metrics[0].unit = "%";
    metrics[1].name = "smi_num";
    metrics[1].formula = "msr@smi@";
    metrics[1].unit = "SMI#";
    requester->origin = ORIGIN_HIDDEN;
    return request_definition(requester, &metrics[0], CONTEXT_ALL, error) &&
           request_definition(requester, &metrics[1], CONTEXT_ALL, error);
}

static bool prepare(void *context, struct launch *launch, struct error *error)
{
    struct state *state = context;
    struct machine scratch = {.arena = launch->arena, .root = launch->setup->machine->root};
    const char *path = find_setting(&scratch);
    *state = (struct state){.fd = path ? open(path, O_RDWR | O_CLOEXEC | O_NOFOLLOW) : -1,
                            .notes = launch->setup->notes};
    char setting = 0;
    if (state->fd < 0 || pread(state->fd, &setting, 1, 0) != 1) {
        error_set(error, "--smi-cost cannot open freeze_on_smi: %m");
        return remedy(error, "run xstat as root");
    }
    // The first of two to end would take the setting from the other.
    if (flock(state->fd, LOCK_EX | LOCK_NB) < 0)
        return fail(error, "another --smi-cost is running, and holds %s", path);
    if (setting != '0')
        return true;
    state->was_changed = pwrite(state->fd, "1", 1, 0) == 1;
    return state->was_changed || fail(error, "--smi-cost cannot set %s: %m", path);
}

static void finish(void *context)
{
    struct state *state = context;
    if (state->was_changed && pwrite(state->fd, "0", 1, 0) != 1)
        notes_add(state->notes, "freeze_on_smi could not be put back to 0: %m.");
    fds_close(&state->fd);
}

const struct engine engine_smi = {
    .name = "smi",
    .abilities = ENGINE_BY_TASK | ENGINE_WHOLE_CPUS | ENGINE_ATTACHES | ENGINE_CGROUPS | ENGINE_INTERVALS |
                 ENGINE_NO_INHERIT | ENGINE_REPEATS | ENGINE_PROFILE,
    .restriction = "--smi-cost is for a whole command or machine",
    .state_size = sizeof(struct state),
    .prepare = prepare,
    .finish = finish,
};
