#include "engine/divide/slices.h"

// Counts wait among a task's pending ones until the next edge tells whether they are kept.
static struct reading *cells_of(const struct slices *slices)
{
    if (!slices->task)
        return slices->rest;
    slices->task->has_run = true;
    return slices->task->pending;
}

// A group that was off the PMU at either end of the slice has no count for it, only the time to scale by.
void slices_close(struct slices *slices)
{
    if (!slices->is_open)
        return;
    slices->is_open = false;
    vec_each (tap, &slices->taps) {
        if (tap->credited_slice == slices->number || tap->has_lost || !slices->start_ns ||
            slices->end_ns < slices->start_ns)
            continue;
        vec_each (column, &tap->columns)
            cells_of(slices)[*column].enabled += slices->end_ns - slices->start_ns;
    }
}

void slices_end(struct slices *slices, pid_t id, struct task *task, uint64_t time)
{
    slices_close(slices);
    slices->number++;
    slices->start_ns = slices->end_ns;
    slices->end_ns = time;
    slices->is_open = true;
    slices->id = id;
    slices->task = task;
}

void slices_add(struct slices *slices, struct tap *tap, const struct reading *values)
{
    const bool is_one_slice = tap->last_slice + 1 >= slices->number;
    for (size_t i = 0; i < tap->columns.count; i++) {
        struct reading gain = values[i];
        cells_subtract(&gain, &tap->last[i], 1);
        tap->last[i] = values[i];
        if (tap->has_lost)
            cells_add(&slices->rest[tap->columns.items[i]], &gain, 1);
        else if (is_one_slice)
            cells_add(&cells_of(slices)[tap->columns.items[i]], &gain, 1);
    }
    if (tap->has_lost || is_one_slice)
        tap->credited_slice = slices->number;
    tap->last_slice = slices->number;
    tap->has_lost = false;
}

void slices_note_loss(struct slices *slices)
{
    vec_each (tap, &slices->taps)
        tap->has_lost = true;
    slices_close(slices);
}
