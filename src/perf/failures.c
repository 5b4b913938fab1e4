#include "perf/failures.h"

#include <errno.h>
#include <unistd.h>

#if defined(__x86_64__) && __has_include(<sys/platform/x86.h>)
#include <sys/platform/x86.h>
#define HAS_CPUID_COPY
#endif

#include "base/text.h"
#include "machine/identity.h"
#include "perf/kernel.h"

enum { NAMES_SHOWN = 4 };

void failures_add(struct open_failures *failures, enum open_failure cause, const char *event_name)
{
    string_vec *names = &failures->names[cause];
    if (map_add_string(failures->arena, &failures->seen[cause], event_name))
        vec_push(failures->arena, names, event_name);
}

// Every plain count without a PMU asks, and the C library's copy of CPUID is cheaper than /proc/cpuinfo.
// Its x86_cpu_present overflows at the hypervisor's bit, the highest.
static bool is_virtualized(struct machine *machine)
{
#ifdef HAS_CPUID_COPY
    if (machine_is_host(machine))
        return __x86_get_cpuid_feature_leaf(CPUID_INDEX_1)->cpuid_array[cpuid_register_index_ecx] >> 31;
#endif
    return identity_of(machine)->virtualized;
}

const char *failures_missing_pmu(struct machine *machine)
{
    return is_virtualized(machine) ? "This virtual machine has no PMU (hardware counters)"
                                   : "This machine has no PMU (hardware counters) that its kernel can use";
}

static const char sandbox[] =
    "A sandbox or security policy blocks perf_event_open; in a container, add --cap-add "
    "PERFMON, or use --simulate, which does not need it";

// Whether even the most harmless event is refused, and not by the setting. That answers with EACCES, and only
// where a distribution has added levels above 2.
static bool is_sandboxed(struct machine *machine)
{
    const struct attr dummy = {
        .type = PERF_TYPE_SOFTWARE, .config = {PERF_COUNT_SW_DUMMY}, .exclude = EXCLUDE_KERNEL};
    const struct opening opening = {.place = {OWN_TASK, ANY_CPU}, .cgroup_fd = NO_FD, .group_fd = NO_FD};
    const int result = kernel_open_counter(&dummy, &opening);
    if (result >= 0)
        sys_perf_close(result);
    return result == -EPERM || result == -ENOSYS ||
           (result == -EACCES && machine_paranoid(machine) <= PARANOID_USER);
}

static const char *blame_setting(struct arena *arena, struct machine *machine, enum paranoid_level level)
{
    const int paranoid = machine_paranoid(machine);
    if (paranoid <= (int)level || geteuid() == 0)
        return sandbox;
    return arena_printf(
        arena, "kernel.perf_event_paranoid is %d; run as root, or: sudo sysctl kernel.perf_event_paranoid=%d",
        paranoid, level);
}

const char *failures_permission(struct arena *arena, struct machine *machine, enum paranoid_level level)
{
    return is_sandboxed(machine) ? sandbox : blame_setting(arena, machine, level);
}

static const char *list(const struct open_failures *failures, enum open_failure cause, const char *heading)
{
    const string_vec *names = &failures->names[cause];
    return names->count ? arena_printf(failures->arena, "%s: %s. ", heading,
                                       text_join(failures->arena, names, ", ", NAMES_SHOWN))
                        : "";
}

// The highest setting that allows all that was denied.
static enum paranoid_level level_needed(const struct open_failures *failures)
{
    if (failures->needs[PARANOID_CPUS])
        return PARANOID_CPUS;
    if (failures->needs[PARANOID_KERNEL])
        return PARANOID_KERNEL;
    return PARANOID_USER;
}

static void explain_permission(const struct open_failures *failures, struct machine *machine,
                               struct notes *notes)
{
    const enum paranoid_level level = level_needed(failures);
    notes_add(notes, "%s%s%s", list(failures, FAILURE_DENIED, "Denied"),
              list(failures, FAILURE_USER_ONLY, "Counted in user space only"),
              failures->any_opened ? blame_setting(failures->arena, machine, level)
                                   : failures_permission(failures->arena, machine, level));
}

void failures_explain(const struct open_failures *failures, struct machine *machine,
                      const char *simulate_hint, struct notes *notes)
{
    static const char *const causes[FAILURE_KINDS] = {
        [FAILURE_NO_SUCH_EVENT] = "This machine's PMU has no such event; xstat --list shows what it has.",
        [FAILURE_REJECTED] = "The kernel rejects the event's terms or modifiers; -v shows each attempt.",
        [FAILURE_BUSY] = "Another program holds the PMU exclusively.",
        [FAILURE_NO_PERF_EVENTS] =
            "This kernel or sandbox has no perf_event_open; --simulate does not need it.",
        [FAILURE_UNFILTERABLE] = "Its PMU or clock cannot count one context alone; leave out the modifier.",
        [FAILURE_NO_COUNT] = "It is only for sampling or tracing, and has no count.",
    };
    if (failures->names[FAILURE_NO_PMU].count)
        notes_add(notes, "%s%s.%s%s", list(failures, FAILURE_NO_PMU, "Not supported"),
                  failures_missing_pmu(machine), simulate_hint ? "\nTo count by simulation: " : "",
                  simulate_hint ? simulate_hint : "");
    for (enum open_failure cause = 0; cause < FAILURE_KINDS; cause++)
        if (failures->names[cause].count && causes[cause])
            notes_add(notes, "%s%s",
                      list(failures, cause, cause == FAILURE_BUSY ? "Not counted" : "Not supported"),
                      causes[cause]);
    if (failures->names[FAILURE_DENIED].count || failures->names[FAILURE_USER_ONLY].count)
        explain_permission(failures, machine, notes);
}
