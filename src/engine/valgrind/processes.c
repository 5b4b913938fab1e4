#include "engine/valgrind/processes.h"

#include "engine/simulated.h"
#include "engine/valgrind/calls.h"
#include "engine/valgrind/costs.h"

static struct simulated_process *writer_of_dump(struct arena *arena, size_t events, pid_t id,
                                                struct simulated_processes *processes)
{
    const size_t slot = map_intern(arena, &processes->slots, &id, sizeof id, processes->latest.count);
    if (slot >= processes->latest.count)
        vec_push(arena, &processes->latest, NO_INDEX);
    size_t *index = &processes->latest.items[slot];
    if (*index == NO_INDEX || processes->all.items[*index].has_ended) {
        *index = processes->all.count;
        vec_push(arena, &processes->all, {.id = id, .counts = arena_array(arena, uint64_t, events)});
    }
    return &processes->all.items[*index];
}

void processes_add_dump(struct arena *arena, const struct setup *setup, const struct callgrind_sums *sums,
                        struct simulated_processes *processes)
{
    const event_vec *events = setup->plan->events;
    if (!processes->charged)
        processes->charged = arena_array(arena, uint64_t, events->count);
    const struct dump_range *dump = vec_last(&sums->ranges);
    struct simulated_process *process = writer_of_dump(arena, events->count, dump->pid, processes);
    process->name = arena_strdup(arena, *sums->last_program ? sums->last_program : NAMELESS_TASK);
    process->has_ended = dump->trigger == TRIGGER_EXIT;
    for (size_t i = 0; i < events->count; i++) {
        const struct event *event = &events->items[i];
        const uint64_t sum =
            event_counts_calls(event) ? calls_sum(setup, sums, event) : costs_sum(event, sums->costs);
        process->counts[i] += sum - processes->charged[i];
        processes->charged[i] = sum;
    }
}

const struct breakdown *processes_breakdown(struct arena *arena, const struct plan *plan,
                                            const struct simulated_processes *processes,
                                            const struct counter_readings *readings)
{
    struct breakdown *breakdown = breakdown_of_counts(arena, readings, plan->counters.count);
    const column_vec *columns = &breakdown->columns;
    vec_each (process, &processes->all) {
        breakdown_add(arena, breakdown, process->name, process->id);
        for (size_t i = 0; i < columns->count; i++)
            vec_last(&breakdown->shares)->cells[i].value =
                process->counts[plan->counters.items[columns->items[i].counter].event];
    }
    breakdown_balance(arena, breakdown, readings);
    return breakdown;
}
