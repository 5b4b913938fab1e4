#include "count/excuses.h"

#include <unistd.h>

#include "base/text.h"
#include "machine/identity.h"

enum { NAMES_SHOWN = 4 };

void excuses_add(struct excuses *excuses, enum excuse excuse, const char *event_name)
{
    string_vec *names = &excuses->names[excuse];
    if (map_intern_string(excuses->arena, &excuses->seen[excuse], event_name, names->count) == names->count)
        vec_push(excuses->arena, names, event_name);
}

const char *excuses_missing_pmu(struct machine *machine)
{
    return identity_of(machine)->virtualized
               ? "This virtual machine has no PMU (hardware counters)"
               : "This machine has no PMU (hardware counters) that its kernel can use";
}

const char *excuses_permission(struct arena *arena, struct machine *machine, enum paranoid_level level)
{
    const int paranoid = machine_paranoid(machine);
    if (paranoid <= (int)level || geteuid() == 0)
        return "A sandbox or security policy blocks perf_event_open; in a container, add --cap-add PERFMON";
    return arena_printf(
        arena, "kernel.perf_event_paranoid is %d; run as root, or: sudo sysctl kernel.perf_event_paranoid=%d",
        paranoid, level);
}

static const char *list(const struct excuses *excuses, enum excuse excuse, const char *heading)
{
    const string_vec *names = &excuses->names[excuse];
    return names->count ? arena_printf(excuses->arena, "%s: %s. ", heading,
                                       text_join(excuses->arena, names, ", ", NAMES_SHOWN))
                        : "";
}

static void explain_permission(const struct excuses *excuses, struct machine *machine, struct notes *notes)
{
    const enum paranoid_level level = excuses->needs[PARANOID_CPUS]     ? PARANOID_CPUS
                                      : excuses->needs[PARANOID_KERNEL] ? PARANOID_KERNEL
                                                                        : PARANOID_USER;
    notes_add(notes, "%s%s%s", list(excuses, EXCUSE_DENIED, "Denied"),
              list(excuses, EXCUSE_USER_ONLY, "Counted in user space only"),
              excuses_permission(excuses->arena, machine, level));
}

void excuses_explain(const struct excuses *excuses, struct machine *machine, const char *simulate_hint,
                     struct notes *notes)
{
    static const char *const causes[EXCUSE_KINDS] = {
        [EXCUSE_NO_SUCH_EVENT] = "This machine's PMU has no such event; xstat --list shows what it has.",
        [EXCUSE_REJECTED] = "The kernel rejects the event's terms or modifiers; -v shows each attempt.",
        [EXCUSE_BUSY] = "Another program holds the PMU exclusively.",
        [EXCUSE_NO_PERF_EVENTS] =
            "This kernel or sandbox has no perf_event_open; --simulate does not need it.",
        [EXCUSE_UNFILTERABLE] = "Its PMU or clock cannot count one context alone; leave out the modifier.",
    };
    if (excuses->names[EXCUSE_NO_PMU].count)
        notes_add(notes, "%s%s.%s%s", list(excuses, EXCUSE_NO_PMU, "Not supported"),
                  excuses_missing_pmu(machine), simulate_hint ? "\nTo count by simulation: " : "",
                  simulate_hint ? simulate_hint : "");
    for (enum excuse excuse = 0; excuse < EXCUSE_KINDS; excuse++)
        if (excuses->names[excuse].count && causes[excuse])
            notes_add(notes, "%s%s",
                      list(excuses, excuse, excuse == EXCUSE_BUSY ? "Not counted" : "Not supported"),
                      causes[excuse]);
    if (excuses->names[EXCUSE_DENIED].count || excuses->names[EXCUSE_USER_ONLY].count)
        explain_permission(excuses, machine, notes);
}
