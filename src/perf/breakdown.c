#include "perf/breakdown.h"

#include <sys/param.h>

size_t columns_find(const column_vec *columns, struct column column)
{
    for (size_t i = 0; i < columns->count; i++)
        if (columns->items[i].counter == column.counter && columns->items[i].cpu == column.cpu)
            return i;
    return NO_INDEX;
}

size_t breakdown_add(struct arena *arena, struct breakdown *breakdown, const char *name, pid_t id)
{
    vec_push(arena, &breakdown->shares,
             {.name = arena_strdup(arena, name),
              .id = id,
              .cells = arena_array(arena, struct reading, breakdown->columns.count)});
    return breakdown->shares.count - 1;
}

void breakdown_add_to_rest(struct arena *arena, struct breakdown *breakdown, const struct reading *cells)
{
    if (!breakdown->rest)
        breakdown->rest = arena_array(arena, struct reading, breakdown->columns.count);
    cells_add(breakdown->rest, cells, breakdown->columns.count);
}

bool breakdown_divides(const struct breakdown *breakdown, size_t counter)
{
    vec_each (column, &breakdown->columns)
        if (column->counter == counter)
            return true;
    return false;
}

struct breakdown *breakdown_of_counts(struct arena *arena, const struct counter_readings *readings,
                                      size_t counter_count)
{
    struct breakdown *breakdown = arena_new(arena, struct breakdown);
    for (size_t i = 0; i < counter_count; i++)
        if (status_has_value(readings[i].status))
            vec_push(arena, &breakdown->columns, {i, ANY_CPU});
    return breakdown;
}

void breakdown_balance(struct arena *arena, struct breakdown *breakdown,
                       const struct counter_readings *readings)
{
    const size_t width = breakdown->columns.count;
    struct reading *left = arena_array(arena, struct reading, width);
    for (size_t i = 0; i < width; i++)
        readings_add_up(&readings[breakdown->columns.items[i].counter], &left[i]);
    vec_each (share, &breakdown->shares)
        cells_subtract(left, share->cells, width);
    if (cells_have_count(left, width))
        breakdown_add_to_rest(arena, breakdown, left);
}

void cells_add(struct reading *sum, const struct reading *cells, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        sum[i].value += cells[i].value;
        sum[i].enabled += cells[i].enabled;
        sum[i].running += cells[i].running;
    }
}

void cells_subtract(struct reading *sum, const struct reading *cells, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        sum[i].value -= MIN(sum[i].value, cells[i].value);
        sum[i].enabled -= MIN(sum[i].enabled, cells[i].enabled);
        sum[i].running -= MIN(sum[i].running, cells[i].running);
    }
}

bool cells_have_count(const struct reading *cells, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (cells[i].value)
            return true;
    return false;
}
