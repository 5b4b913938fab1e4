// Builds a plan: one counter for each encoding, then the steps of planner.h in order.
#include "event/builtin.h"
#include "sched/planner.h"

// The kernel's clocks ignore a privilege filter, so one side's share comes from CPU-time accounting.
static enum event_source source_of(const struct event *event)
{
    if (event->cpus.count) // accounting knows no CPUs
        return event->source;
    if (builtin_is_clock(&event->encodings.items[0].attr) && event->modifiers.context == CONTEXT_USER)
        return SOURCE_USER_TIME;
    if (builtin_is_clock(&event->encodings.items[0].attr) && event->modifiers.context == CONTEXT_KERNEL)
        return SOURCE_SYSTEM_TIME;
    return event->source;
}

static void add_counters(struct planner *planner)
{
    struct plan *plan = planner->plan;
    plan->event_counters = arena_array(planner->arena, index_vec, plan->events->count);
    for (size_t i = 0; i < plan->events->count; i++) {
        const struct event *event = &plan->events->items[i];
        vec_each (encoding, &event->encodings) {
            const struct counter counter = {
                .event = i,
                .encoding = *encoding,
                .source = source_of(event),
                .may_leave = event->group == NO_INDEX || event->modifiers.weak,
            };
            vec_push(planner->arena, &plan->event_counters[i], planner_add_counter(planner, counter));
            if (encoding->kind == PMU_CORE && encoding->pmu && pmu_cores(planner->machine)->count > 1)
                plan->core_types = *pmu_cores(planner->machine);
        }
    }
}

static void add_operands(struct planner *planner)
{
    struct plan *plan = planner->plan;
    plan->operand_counters = arena_array(planner->arena, index_vec *, plan->metrics->count);
    for (size_t m = 0; m < plan->metrics->count; m++) {
        const struct metric *metric = &plan->metrics->items[m];
        plan->operand_counters[m] = arena_array(planner->arena, index_vec, metric->program->operands.count);
        for (size_t i = 0; i < metric->program->operands.count; i++)
            if (metric->operands[i].event != NO_INDEX)
                vec_each (counter, &plan->event_counters[metric->operands[i].event])
                    vec_push(planner->arena, &plan->operand_counters[m][i], *counter);
    }
}

const struct plan *plan_make(const struct plan_request *request)
{
    struct arena *arena = request->machine->arena;
    struct planner planner = {request, arena, request->machine, arena_new(arena, struct plan)};
    *planner.plan = (struct plan){
        .events = request->events, .metrics = request->metrics, .target = request->target, .pass_count = 1};
    add_counters(&planner);
    add_operands(&planner);
    grouping_apply(&planner);
    if (request->no_multiplex)
        passes_assign(&planner);
    placement_assign(&planner);
    return planner.plan;
}
