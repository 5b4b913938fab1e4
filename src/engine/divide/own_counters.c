#include "engine/divide/own_counters.h"

column_vec own_columns(struct arena *arena, const struct counters *originals)
{
    column_vec columns = {0};
    vec_each (opened, counters_opened(originals)) {
        const struct column column = {opened->counter, opened->place.cpu};
        if (columns_find(&columns, column) == NO_INDEX)
            vec_push(arena, &columns, column);
    }
    return columns;
}

void own_counters_open(const struct roster *roster, const struct counters *originals, struct task *task,
                       bool is_running)
{
    struct counters_request request = *counters_request_of(originals);
    struct error error;
    request.tasks = (int_vec){.items = &task->id, .count = 1};
    request.inherit = request.reports_exits = request.spans_runs = request.attached = false;
    request.already_running = is_running;
    request.is_copy = true;
    request.log = NULL;
    request.before_open = NULL;
    task->own = counters_open(&request, &error);
    if (task->own &&
        (counters_opened(task->own)->count != roster->columns.count || !counters_begin(task->own, &error)))
        own_counters_close(task);
}

void own_counters_close(struct task *task)
{
    counters_close(task->own);
    task->own = NULL;
}

bool own_counters_read(const struct roster *roster, const struct task *task, struct reading *cells)
{
    struct error error;
    if (!counters_collect(task->own, true, &error))
        return false;
    struct arena scratch = {0};
    struct counter_readings *readings =
        arena_array(&scratch, struct counter_readings, counters_request_of(task->own)->plan->counters.count);
    counters_take(task->own, &scratch, false, readings);
    for (size_t i = 0; i < roster->columns.count; i++) {
        const struct column *column = &roster->columns.items[i];
        const struct counter_readings *counter = &readings[column->counter];
        for (size_t place = 0; place < counter->count; place++)
            if (counter->places[place].cpu == column->cpu)
                cells_add(&cells[i], &counter->values[place], 1);
    }
    arena_free(&scratch);
    return true;
}
