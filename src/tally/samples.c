#include "tally/samples.h"

#include <math.h>

#include "base/moments.h"
#include "base/real.h"

static void end_run(struct arena *arena, struct sample_history *history, double if_missing)
{
    vec_each (samples, &history->samples)
        if (samples->count == history->if_missing.count)
            vec_push(arena, samples, if_missing);
    vec_push(arena, &history->if_missing, if_missing);
}

// Most runs have the same keys as the run before, and checking that is far cheaper than looking each one up.
static bool has_keys_of_last_run(const struct sample_history *history, const row_vec *rows)
{
    if (rows->count != history->last_slots.count)
        return false;
    for (size_t i = 0; i < rows->count; i++)
        if (!row_id_has_key(history->ids.items[history->last_slots.items[i]], &rows->items[i].key))
            return false;
    return true;
}

static size_t slot_for(struct arena *arena, struct sample_history *history, struct row_id id)
{
    const size_t slot = map_intern(arena, &history->slots, id.bytes, id.size, history->ids.count);
    if (slot < history->ids.count)
        return slot;
    const size_t runs = history->if_missing.count;
    vec_push(arena, &history->ids, {arena_copy(arena, id.bytes, id.size, 1), id.size});
    vec_push(arena, &history->samples,
             {arena_copy(arena, history->if_missing.items, runs, sizeof(double)), runs, runs});
    return slot;
}

static void find_slots(struct arena *arena, struct sample_history *history, const row_vec *rows)
{
    struct arena scratch = {0};
    const struct row_id *ids = row_ids(&scratch, rows);
    history->last_slots.count = 0;
    for (size_t i = 0; i < rows->count; i++)
        vec_push(arena, &history->last_slots, slot_for(arena, history, ids[i]));
    arena_free(&scratch);
}

const size_t *samples_add_run(struct arena *arena, struct sample_history *history, const row_vec *rows,
                              double if_missing)
{
    if (!has_keys_of_last_run(history, rows))
        find_slots(arena, history, rows);
    for (size_t i = 0; i < rows->count; i++)
        vec_push(arena, &history->samples.items[history->last_slots.items[i]], rows->items[i].value);
    end_run(arena, history, if_missing);
    return history->last_slots.items;
}

void samples_attach(const struct sample_history *history, const row_vec *rows)
{
    struct arena scratch = {0};
    const struct row_id *ids = row_ids(&scratch, rows);
    for (size_t i = 0; i < rows->count; i++) {
        const size_t slot = map_find(&history->slots, ids[i].bytes, ids[i].size);
        if (slot != NO_INDEX)
            rows->items[i].samples = history->samples.items[slot];
    }
    arena_free(&scratch);
}

double samples_noise_percent(const double_vec *samples)
{
    if (samples->count < 2)
        return NAN;
    const double count = (double)samples->count;
    const double error =
        MATH(sqrt)(moments_squared_deviations(samples->items, samples->count) / (count - 1) / count);
    const double noise = error == 0 ? 0 : 100 * error / fabs(moments_mean(samples->items, samples->count));
    return isfinite(noise) ? noise : NAN;
}
