#include "engine/translate/task_shares.h"

// A process has the name that the last exec among its threads gave it.
static const char **programs_by_record(struct arena *arena, const counted_task_vec *tasks)
{
    const char **programs = arena_array(arena, const char *, tasks->count);
    uint32_t *execs = arena_array(arena, uint32_t, tasks->count);
    vec_each (task, tasks) {
        if (programs[task->process] && task->execs <= execs[task->process])
            continue;
        programs[task->process] = task->program;
        execs[task->process] = task->execs;
    }
    return programs;
}

static void add_counts(const struct translation *translation, const struct counted_task *task,
                       const column_vec *columns, struct reading *cells)
{
    const struct setup *setup = translation->launch->setup;
    for (size_t i = 0; i < columns->count; i++) {
        const size_t event = setup->plan->counters.items[columns->items[i].counter].event;
        const uint64_t *totals = translation_counts_whole(setup, event) ? task->whole : task->within;
        cells[i].value += totals[translation->totals[event]];
    }
}

// A record without an id is that of a clone that failed.
const struct breakdown *task_shares_make(struct arena *arena, const struct translation *translation,
                                         const struct ledger_summary *summary,
                                         const struct counter_readings *readings)
{
    const struct setup *setup = translation->launch->setup;
    const counted_task_vec *tasks = &summary->tasks;
    const bool by_process = setup->division == TASKS_BY_PROCESS;
    struct breakdown *breakdown = breakdown_of_counts(arena, readings, setup->plan->counters.count);
    const char **programs = programs_by_record(arena, tasks);
    struct reading **cells = arena_array(arena, struct reading *, tasks->count);
    for (size_t i = 0; i < tasks->count; i++) {
        const struct counted_task *task = &tasks->items[i];
        const size_t owner = by_process ? task->process : i;
        if (!task->id)
            continue;
        if (!cells[owner]) {
            breakdown_add(arena, breakdown, by_process ? programs[owner] : task->name,
                          tasks->items[owner].id);
            cells[owner] = vec_last(&breakdown->shares)->cells;
        }
        add_counts(translation, task, &breakdown->columns, cells[owner]);
    }
    breakdown_balance(arena, breakdown, readings);
    return breakdown;
}
