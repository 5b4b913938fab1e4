#include "doctor/doctor.h"

#include <linux/hw_breakpoint.h>
#include <string.h>

#include "base/text.h"
#include "doctor/hardware.h"
#include "engine/table.h"
#include "engine/trace/registers.h"
#include "machine/identity.h"
#include "machine/process.h"
#include "machine/topology.h"
#include "machine/tracefs.h"
#include "perf/failures.h"
#include "perf/kernel.h"

enum { COUNTERS_MAX = 32 };

static void describe_machine(struct doctor *doctor)
{
    struct machine *machine = doctor->machine;
    const struct cpu_identity *cpu = identity_of(machine);
    const char *kernel = machine_read(machine, "/proc/sys/kernel/osrelease");
    const int paranoid = machine_paranoid(machine);
    string_vec names = {0};
    const pmu_vec pmus = pmu_all(machine);
    vec_each (pmu, &pmus)
        vec_push(doctor->arena, &names, (*pmu)->name);
    doctor->section = "Machine";
    doctor_say(doctor, HEALTH_FACT, "CPU", "%s (%s), %zu online", *cpu->name ? cpu->name : "unknown",
               *cpu->id ? cpu->id : "no id", topology_online(machine)->count);
    doctor_say(doctor, HEALTH_FACT, "kernel", "%s, with perf_event_paranoid %s", kernel ? kernel : "unknown",
               paranoid == PARANOID_UNKNOWN ? "unknown" : arena_printf(doctor->arena, "%d", paranoid));
    doctor_say(doctor, HEALTH_FACT, "PMUs", "%s", text_join(doctor->arena, &names, ", ", 12));
}

// Opens up to `most` copies at once; returns how many opened, or minus the errno if none did.
static int count_openings(const struct attr *attr, struct place place, int most)
{
    const struct opening opening = {.place = place, .cgroup_fd = NO_FD, .group_fd = NO_FD};
    int fds[COUNTERS_MAX] = {0}, opened = 0;
    for (; opened < most; opened++) {
        fds[opened] = kernel_open_counter(attr, &opening);
        if (fds[opened] < 0)
            break;
    }
    kernel_close_all(fds, (size_t)opened, false);
    return opened ? opened : fds[0];
}

static void try_access(struct doctor *doctor, const char *topic, enum paranoid_level level)
{
    const struct attr faults = {.type = PERF_TYPE_SOFTWARE,
                                .config = {PERF_COUNT_SW_PAGE_FAULTS},
                                .exclude = level == PARANOID_USER ? EXCLUDE_KERNEL : 0};
    const cpuset *online = topology_online(doctor->machine);
    const int first_cpu = online->count ? online->items[0] : 0;
    struct place place = {OWN_TASK, ANY_CPU};
    if (level == PARANOID_CPUS)
        place = (struct place){ANY_TASK, first_cpu};
    const int result = count_openings(&faults, place, 1);
    if (result > 0)
        doctor_say(doctor, HEALTH_GOOD, topic, "can be counted");
    else
        doctor_say(doctor, HEALTH_BLOCKED, topic, "%s", doctor_explain_refusal(doctor, result, level));
}

static void examine_core(struct doctor *doctor, struct pmu *pmu)
{
    const char *label = pmu->name;
    if (pmu->cpus.count)
        label =
            arena_printf(doctor->arena, "%s on CPUs %s", pmu->name, cpuset_format(doctor->arena, &pmu->cpus));
    if (sys_perf_serves(doctor->machine->root))
        hardware_examine(doctor, pmu, label);
    else
        doctor_say(doctor, HEALTH_FACT, "hardware events", "%s", label);
}

static void examine_events(struct doctor *doctor)
{
    struct machine *machine = doctor->machine;
    doctor->section = "Events";
    if (!pmu_cores(machine)->count)
        doctor_say(doctor, HEALTH_BLOCKED, "hardware events",
                   "%s; --simulate gives instructions, branches and caches", failures_missing_pmu(machine));
    vec_each (pmu, pmu_cores(machine))
        examine_core(doctor, *pmu);
    if (!machine_is_host(machine))
        return;
    try_access(doctor, "user space", PARANOID_USER);
    try_access(doctor, "kernel (:k)", PARANOID_KERNEL);
    try_access(doctor, "whole CPUs (-a)", PARANOID_CPUS);
    string_vec tracepoints;
    struct error unlisted;
    if (tracefs_match(machine, "*", "*", &tracepoints, &unlisted))
        doctor_say(doctor, HEALTH_GOOD, "tracepoints", "%zu are listed", tracepoints.count);
    else
        doctor_say(doctor, HEALTH_BLOCKED, "tracepoints", "%s; %s", unlisted.cause, unlisted.remedy);
}

static void examine_simulators(struct doctor *doctor)
{
    const engine_vec simulators = engine_simulators(doctor->arena);
    vec_each (simulator, &simulators) {
        const char *name = (*simulator)->name;
        struct error lack;
        if ((*simulator)->is_ready(doctor->arena, &lack))
            doctor_say(doctor, HEALTH_GOOD, "--simulate", "the %s engine has what it needs", name);
        else
            doctor_say(doctor, HEALTH_BLOCKED, "--simulate", "the %s engine: %s; %s", name, lack.cause,
                       lack.remedy);
    }
}

static void examine_tools(struct doctor *doctor)
{
    static const uint64_t watched = 0;
    const struct attr breakpoint = {
        .type = PERF_TYPE_BREAKPOINT,
        .breakpoint_access = HW_BREAKPOINT_W,
        .exclude = EXCLUDE_KERNEL,
        .config = {[BREAKPOINT_ADDRESS] = (uintptr_t)&watched, [BREAKPOINT_LENGTH] = sizeof watched}};
    const int registers = count_openings(&breakpoint, (struct place){OWN_TASK, ANY_CPU}, COUNTERS_MAX);
    if (registers > 0)
        doctor_say(doctor, HEALTH_GOOD, "breakpoints", "%d at once, for mem: and calls:", registers);
    else
        doctor_say(doctor, HEALTH_BLOCKED, "breakpoints", "%s",
                   doctor_explain_refusal(doctor, registers, PARANOID_USER));
    const long scope = machine_read_number(doctor->machine, 0, "/proc/sys/kernel/yama/ptrace_scope");
    if (!registers_supported)
        doctor_say(doctor, HEALTH_WARNING, "calls:, --within", "need x86-64 or arm64");
    else if (scope > 1)
        doctor_say(doctor, HEALTH_WARNING, "calls:, --within",
                   "kernel.yama.ptrace_scope above 1 restricts the tracing that they need");
    examine_simulators(doctor);
}

static void examine_noise(struct doctor *doctor)
{
    struct machine *machine = doctor->machine;
    const char *governor = machine_read(machine, "/sys/devices/system/cpu/cpu0/cpufreq/scaling_governor");
    const char *huge_pages = machine_read(machine, "/sys/kernel/mm/transparent_hugepage/enabled");
    const char *load = machine_read(machine, "/proc/loadavg");
    const bool boosts = machine_read_number(machine, 0, "/sys/devices/system/cpu/cpufreq/boost") ||
                        !machine_read_number(machine, 1, "/sys/devices/system/cpu/intel_pstate/no_turbo");
    const struct {
        bool applies;
        const char *topic, *text;
    } sources[] = {
        {identity_of(machine)->virtualized, "virtual machine",
         "other guests share the CPUs; prefer --compare to a stored baseline for times"},
        {load && strtod(load, NULL) >= 0.5, "load", "other programs are running"},
        {governor && !text_equal(governor, "performance"), "governor",
         "the frequency follows the load: sudo cpupower frequency-set -g performance"},
        {boosts, "turbo boost",
         "the frequency follows the temperature; count cycles or instructions, not time"},
        {topology_has_smt(machine), "SMT", "a core's other thread competes for it; keep that thread idle"},
        {pmu_cores(machine)->count > 1, "core types",
         "speed depends on where the task runs; pin it with taskset"},
        {machine_has_nmi_watchdog(machine), "NMI watchdog",
         "it holds one counter: sudo sysctl kernel.nmi_watchdog=0"},
        {machine_read_number(machine, 0, "/proc/sys/kernel/randomize_va_space") > 0, "ASLR",
         "page faults and cache misses vary a little; setarch -R COMMAND stops that"},
        {huge_pages && strstr(huge_pages, "[always]"), "huge pages",
         "page faults depend on free memory, as transparent huge pages are always on"},
    };
    doctor->section = "Noise";
    const size_t before = doctor->found.count;
    for (size_t i = 0; i < LENGTH(sources); i++)
        if (sources[i].applies)
            doctor_say(doctor, HEALTH_WARNING, sources[i].topic, "%s", sources[i].text);
    if (doctor->found.count == before)
        doctor_say(doctor, HEALTH_GOOD, "none found", "no known source of noise is on");
}

diagnosis_vec doctor_examine(struct machine *machine)
{
    struct doctor doctor = {.machine = machine, .arena = machine->arena};
    describe_machine(&doctor);
    examine_events(&doctor);
    if (machine_is_host(machine))
        examine_tools(&doctor);
    examine_noise(&doctor);
    return doctor.found;
}
