// Event lists, through to a plan, on the machine in $FUZZ_SYSROOT.
#include "event/resolve.h"
#include "fuzz.h"
#include "metrics/implied.h"
#include "sched/plan.h"

static void fuzz(struct arena *arena, const char *text, size_t size, struct error *error)
{
    struct machine *machine = machine_new(arena, getenv("FUZZ_SYSROOT"));
    struct notes notes = {.arena = arena};
    struct resolver resolver = {
        .arena = arena, .machine = machine, .tables = tables_new(machine, &(string_vec){0}), .notes = &notes};
    event_vec events = {0};
    metric_vec metrics = {0};
    const struct target target = {.kind = TARGET_COMMAND};
    if (!resolve_list(&resolver, text, ORIGIN_TYPED, &events, error))
        return;
    implied_add(machine, &events, NO_INDEX, &metrics);
    plan_make(&(struct plan_request){machine, &events, &metrics, &target, NULL, size % 2, &notes});
}
