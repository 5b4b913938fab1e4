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

const size_t *samples_add_run(struct arena *arena, struct arena *scratch, struct sample_history *history,
                              const row_vec *rows, double if_missing)
{
    const struct row_id *ids = row_ids(scratch, rows);
    const size_t runs = history->if_missing.count;
    size_t *slots = arena_array(scratch, size_t, rows->count);
    for (size_t i = 0; i < rows->count; i++) {
        slots[i] = map_intern(arena, &history->slots, ids[i].bytes, ids[i].size, history->samples.count);
        if (slots[i] == history->samples.count)
            vec_push(arena, &history->samples,
                     {arena_copy(arena, history->if_missing.items, runs, sizeof(double)), runs, runs});
        vec_push(arena, &history->samples.items[slots[i]], rows->items[i].value);
    }
    end_run(arena, history, if_missing);
    return slots;
}

void samples_skip_run(struct arena *arena, struct sample_history *history)
{
    end_run(arena, history, NAN);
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
