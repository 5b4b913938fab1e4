#include "event/narrow.h"

#include <ctype.h>

#include "machine/topology.h"

static bool parse_cpu_list(struct machine *machine, const char *value, cpuset *cpus, struct error *error)
{
    const cpuset *online = topology_online(machine);
    if (!cpuset_parse(machine->arena, value, cpus, error))
        return within_context(error, "cpu=%.40s", value);
    vec_each (cpu, cpus) {
        if (cpuset_has(online, *cpu))
            continue;
        error_set(error, "CPU %d is not online", *cpu);
        return remedy(error, "the online CPUs are %s", cpuset_format(machine->arena, online));
    }
    return true;
}

static bool find_cpus_of_pmus(struct machine *machine, const char *name, cpuset *cpus, struct error *error)
{
    const pmu_vec pmus = pmu_match(machine, name);
    vec_each (pmu, &pmus) {
        const bool serves_all = !(*pmu)->cpus.count && !pmu_attribute(machine, *pmu, "cpus");
        *cpus = cpuset_unite(machine->arena, cpus, serves_all ? topology_online(machine) : &(*pmu)->cpus);
    }
    if (cpus->count)
        return true;
    error_set(error, "cpu=%.40s is neither a CPU nor a PMU that has some", name);
    return remedy(error, "write cpu=2, cpu=0-3, cpu=0,cpu=2 or cpu=cpu_core");
}

bool narrow_add_cpus(struct machine *machine, const char *value, struct event *event, struct error *error)
{
    if (!value)
        return fail(error, "'cpu' needs a value: a CPU, a range of them, or a PMU");
    cpuset added = {0};
    if (!(isdigit((unsigned char)*value) ? parse_cpu_list : find_cpus_of_pmus)(machine, value, &added, error))
        return false;
    event->cpus = cpuset_unite(machine->arena, &event->cpus, &added);
    event->cpu_list = cpuset_format(machine->arena, &event->cpus);
    return true;
}

typedef bool encoding_test(const struct resolver *resolver, const struct event *event, const struct pmu *pmu);

static bool passes_filter(const struct resolver *resolver, const struct event *event, const struct pmu *pmu)
{
    (void)event;
    vec_each (chosen, &resolver->pmu_filter)
        if (*chosen == pmu)
            return true;
    return false;
}

static bool serves_its_cpus(const struct resolver *resolver, const struct event *event, const struct pmu *pmu)
{
    return !pmu || !pmu->cpus.count || cpuset_intersect(resolver->arena, &pmu->cpus, &event->cpus).count;
}

// False, with the event as it was, if no encoding passes.
static bool keep_encodings(const struct resolver *resolver, struct event *event, encoding_test *passes)
{
    size_t kept = 0;
    vec_each (encoding, &event->encodings)
        if (passes(resolver, event, encoding->pmu))
            event->encodings.items[kept++] = *encoding;
    if (kept)
        event->encodings.count = kept;
    return kept > 0;
}

bool narrow_encodings(const struct resolver *resolver, struct event *event, struct error *error)
{
    // The filter chooses among the PMUs that have an event, so an event that it does not concern stays whole.
    keep_encodings(resolver, event, passes_filter);
    if (!event->cpus.count)
        return true;
    if (event->source != SOURCE_KERNEL)
        return fail(error, "%s is not counted on a CPU, so it takes no cpu=", event->name);
    if (keep_encodings(resolver, event, serves_its_cpus))
        return true;
    const struct pmu *pmu = event->encodings.items[0].pmu;
    error_set(error, "%s cannot be counted on CPUs %s", event->name, event->cpu_list);
    return remedy(error, "the PMU %s has CPUs %s", pmu->name, cpuset_format(resolver->arena, &pmu->cpus));
}
